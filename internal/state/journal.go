package state

import (
	"errors"
	"fmt"
	"os"
)

// compactSlack is how many outdated bytes are not worth a rewrite.
const compactSlack = 1 << 20

// Journal is the Log of a directory. It only ever grows, or is replaced whole,
// so a reader needs no lock.
type Journal struct {
	Info Info
	// NoSync gives up durability across a power cut, for tests.
	NoSync bool

	dir  Directory
	file *os.File
	// size is where the next record goes.
	size      int
	compactAt int
}

// open starts on the journal's file, and returns what it holds.
func (j *Journal) open() (Contents, error) {
	c, end, err := j.dir.readJournal()
	if err != nil {
		return c, err
	}
	if j.file, err = os.OpenFile(j.dir.path(journalFile), os.O_WRONLY, 0); err != nil {
		return c, unwritable(err)
	}
	j.size, j.compactAt = end, 2*c.encodedSize()+compactSlack
	// What a crash left unfinished goes. What it left whole is about to be relied on, so it must be durable.
	err = j.file.Truncate(int64(end))
	if err == nil {
		err = j.seal(c.Revision)
	}
	if err != nil {
		_ = j.file.Close() // The first error says more.
		return c, unwritable(err)
	}
	return c, nil
}

// Rename gives the directory's installation a name, unless it has that one.
func (j *Journal) Rename(installation string) error {
	if installation == j.Info.Installation {
		return nil
	}
	j.Info.Installation = installation
	if err := j.dir.writeInfo(j.Info); err != nil {
		return unwritable(err)
	}
	return nil
}

// Append implements Log.
func (j *Journal) Append(changes []Object) error {
	if j.size > j.compactAt {
		if err := j.compact(); err != nil {
			return err
		}
	}
	var data []byte
	for _, o := range changes {
		data = appendRecord(data, o)
	}
	if _, err := j.file.WriteAt(data, int64(j.size)); err != nil {
		return unwritable(err)
	}
	j.size += len(data)
	if err := j.seal(changes[len(changes)-1].Revision); err != nil {
		return unwritable(err)
	}
	return j.checkInPlace()
}

// seal syncs the records, and only then lets the header cover them.
func (j *Journal) seal(revision int64) error {
	if err := j.sync(); err != nil {
		return err
	}
	_, err := j.file.WriteAt(encodeHeader(j.size, revision), 0)
	return err
}

func (j *Journal) sync() error {
	if j.NoSync {
		return nil
	}
	return j.file.Sync()
}

// checkInPlace refuses to go on with a deleted file, in which a new password would be lost.
func (j *Journal) checkInPlace() error {
	held, heldErr := j.file.Stat()
	named, namedErr := os.Stat(j.dir.path(journalFile))
	if heldErr != nil || namedErr != nil || !os.SameFile(held, named) {
		return fmt.Errorf("%s was removed or replaced while this command was using it", j.dir.path(journalFile))
	}
	return nil
}

// compact replaces the file with one that has only the last record of each object.
func (j *Journal) compact() error {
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
	file, err := os.OpenFile(j.dir.path(journalFile), os.O_WRONLY, 0)
	if err != nil {
		return unwritable(err)
	}
	_ = j.file.Close() // It has been replaced.
	j.file, j.size, j.compactAt = file, len(data), 2*len(data)+compactSlack
	return nil
}

// Close makes the header durable, and closes the file.
func (j *Journal) Close() error { return errors.Join(j.sync(), j.file.Close()) }
