package seal

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"filippo.io/age"
	"filippo.io/age/armor"
)

// EncryptFile returns text as an armoured age file. If the keys have opened a state,
// all that state's recipients can open the file too.
func (k *Keys) EncryptFile(ctx context.Context, text []byte) ([]byte, error) {
	var file bytes.Buffer
	armoured := armor.NewWriter(&file)
	err := errors.Join(k.encrypt(ctx, armoured, k.audience(), text), armoured.Close())
	return file.Bytes(), err
}

// DecryptFile undoes EncryptFile, and passes any other text on as it is. Its errors, and
// those of the reader, follow the file's name.
func (k *Keys) DecryptFile(ctx context.Context, file io.Reader) (io.Reader, error) {
	const roomForBlankLines = 64
	buffered := bufio.NewReader(file)
	start, err := buffered.Peek(roomForBlankLines + len(armor.Header))
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !bytes.HasPrefix(bytes.TrimSpace(start), []byte(armor.Header)) {
		return buffered, nil
	}
	plain, err := age.Decrypt(armor.NewReader(buffered), k.openers(ctx)...)
	if err != nil {
		return nil, explain(err)
	}
	return checked{plain}, nil
}

// checked names the cause of a failed read.
type checked struct{ io.Reader }

func (c checked) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // An end that is wrapped came too early.
		err = ErrAltered
	}
	return n, err
}
