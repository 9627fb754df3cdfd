package state

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// compactSlack is how many outdated bytes are not worth a rewrite.
const compactSlack = 1 << 20

// journal is the Writer of a directory. It only ever grows, or is replaced whole,
// so a reader needs no lock.
type journal struct {
	dir  Directory
	info Info
	// key is nil unless the journal is encrypted.
	key  *seal.Key
	file *os.File
	// size is where the next record goes.
	size      int
	compactAt int
}

// start brings the directory to the current format, and returns what it holds.
func (j *journal) start(ctx context.Context) (c Contents, err error) {
	d := j.dir
	info, err := d.read()
	if err != nil {
		return c, err
	}
	// A killed process leaves these files behind.
	if err := cmp.Or(d.protect(), removeIfPresent(d.Kubeconfig()), removeIfPresent(d.path(journalFile+unfinished))); err != nil {
		return c, unwritable(err)
	}
	if d.inEtcd(info) {
		if err := d.convertEtcd(info); err != nil {
			return c, err
		}
	}
	if c, err = j.open(ctx); err != nil {
		return c, err
	}
	if j.info = (Info{Format, info.Installation, info.Mode}); info != j.info {
		err = d.writeInfo(j.info)
	}
	if err == nil {
		err = d.retireEtcd()
	}
	if err != nil {
		_ = j.Close() // The first error says more.
		return c, unwritable(err)
	}
	return c, nil
}

func (j *journal) open(ctx context.Context) (Contents, error) {
	c, end, err := j.dir.readJournal()
	if err != nil {
		return c, err
	}
	j.size, j.compactAt = end, 2*c.encodedSize()+compactSlack
	if j.key, err = j.dir.unseal(ctx, c); err != nil {
		return c, err
	}
	if j.file, err = os.OpenFile(j.dir.path(journalFile), os.O_WRONLY, 0); err != nil {
		return c, unwritable(err)
	}
	// What a crash left unfinished goes. What it left whole is about to be relied on, so it must be durable.
	err = j.file.Truncate(int64(end))
	if err == nil {
		err = j.commit(c.Revision)
	}
	if err != nil {
		_ = j.file.Close() // The first error says more.
		return c, unwritable(err)
	}
	return c, nil
}

func (j *journal) Rename(installation string) error {
	if installation == j.info.Installation {
		return nil
	}
	j.info.Installation = installation
	if err := j.dir.writeInfo(j.info); err != nil {
		return unwritable(err)
	}
	return nil
}

func (j *journal) Append(changes []Object) error {
	if j.size > j.compactAt {
		if err := j.compact(); err != nil {
			return err
		}
	}
	var data []byte
	for _, o := range changes {
		data = AppendRecord(data, sealed(j.key, o))
	}
	if _, err := j.file.WriteAt(data, int64(j.size)); err != nil {
		return unwritable(err)
	}
	j.size += len(data)
	if err := j.commit(changes[len(changes)-1].Revision); err != nil {
		return unwritable(err)
	}
	return j.checkInPlace()
}

// commit syncs the records, and only then lets the header cover them.
func (j *journal) commit(revision int64) error {
	if err := j.sync(); err != nil {
		return err
	}
	_, err := j.file.WriteAt(encodeHeader(j.size, revision), 0)
	return err
}

func (j *journal) sync() error {
	if j.dir.NoSync {
		return nil
	}
	return j.file.Sync()
}

// checkInPlace refuses to go on with a deleted file, in which a new password would be lost.
func (j *journal) checkInPlace() error {
	held, heldErr := j.file.Stat()
	named, namedErr := os.Stat(j.dir.path(journalFile))
	if heldErr != nil || namedErr != nil || !os.SameFile(held, named) {
		return fmt.Errorf("%s was removed or replaced while this command was using it", j.dir.path(journalFile))
	}
	return nil
}

// compact replaces the file with one that has only the last record of each object.
func (j *journal) compact() error {
	if err := j.checkInPlace(); err != nil {
		return err
	}
	c, _, err := j.dir.readJournal()
	if err != nil {
		return err
	}
	data := encodeJournal(c)
	if writeFile(j.dir.path(journalFile), data) != nil {
		// There may still be room for records, if not for a second file.
		j.compactAt = 2 * j.size
		return nil //nolint:nilerr // The old file is whole.
	}
	return j.reopen(len(data))
}

// reopen goes on with the file that has replaced the open one.
func (j *journal) reopen(size int) error {
	file, err := os.OpenFile(j.dir.path(journalFile), os.O_WRONLY, 0)
	if err != nil {
		return unwritable(err)
	}
	_ = j.file.Close() // It has been replaced.
	j.file, j.size, j.compactAt = file, size, 2*size+compactSlack
	return nil
}

func (j *journal) Replace(_ context.Context, c Contents) error {
	data := encodeJournal(sealAll(j.key, c))
	if err := writeFile(j.dir.path(journalFile), data); err != nil {
		return unwritable(err)
	}
	return j.reopen(len(data))
}

func (j *journal) Rekey(ctx context.Context, keys *seal.Keys) error {
	_, c, err := j.dir.Load(ctx)
	if err != nil {
		return err
	}
	var key *seal.Key
	if keys != nil {
		if key, err = keys.NewKey(ctx, nil); err != nil {
			return err
		}
	}
	j.key, j.dir.Keys = key, keys
	return j.Replace(ctx, c)
}

func (j *journal) Close() error { return errors.Join(j.sync(), j.file.Close()) }
