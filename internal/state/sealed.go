package state

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/trimtab-cloud/trimtab/internal/state/seal"
)

// An encrypted journal holds its wrapped key in two records, so that one rename changes
// key and values together, and damage to one record does not lose all. They sort first and last.
const (
	firstKeyRecord, lastKeyRecord = "!key", "~key"
	sealedPrefix                  = "sealed:"
)

func (c *Contents) wrappedKey() []byte {
	if first, found := c.Objects[firstKeyRecord]; found {
		return first.Value
	}
	return c.Objects[lastKeyRecord].Value
}

// sealed returns o as a journal with this key, which may be nil, holds it.
func sealed(key *seal.Key, o Object) Object {
	if key != nil && !o.Deleted() {
		o.Value = append([]byte(sealedPrefix), key.Seal(o.Key, o.Value)...)
	}
	return o
}

func sealAll(key *seal.Key, c Contents) Contents {
	stored := Contents{Objects: map[string]Object{}, Revision: c.Revision}
	for _, o := range c.Objects {
		stored.apply(sealed(key, o))
	}
	if key != nil {
		stored.apply(Object{Key: firstKeyRecord, Value: key.Wrapped()})
		stored.apply(Object{Key: lastKeyRecord, Value: key.Wrapped()})
	}
	return stored
}

// unseal undoes sealAll in place. With an error that is ErrDamaged, c is left with what could be opened.
func (d Directory) unseal(ctx context.Context, c Contents) (key *seal.Key, err error) {
	if wrapped := c.wrappedKey(); wrapped != nil {
		if key, err = d.Keys.Unwrap(ctx, wrapped); err != nil {
			return nil, fmt.Errorf("%s %w", d.Path, err)
		}
		delete(c.Objects, firstKeyRecord)
		delete(c.Objects, lastKeyRecord)
	}
	for name, o := range c.Objects {
		value, isSealed := bytes.CutPrefix(o.Value, []byte(sealedPrefix))
		whole := isSealed == (key != nil)
		if whole && isSealed {
			var refused error
			o.Value, refused = key.Open(name, value)
			whole = refused == nil
		}
		if c.Objects[name] = o; !whole {
			delete(c.Objects, name)
			err = errors.New("a record of " + journalFile + " " + seal.ErrAltered.Error())
		}
	}
	if err != nil {
		err = d.damaged(err)
	}
	return key, err
}
