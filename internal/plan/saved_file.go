package plan

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// Limits on the file of a saved plan.
const (
	// MaxSavedBytes bounds the file.
	MaxSavedBytes = 256 << 20
	// MaxSavedSteps leaves room for the objects that a plan prunes.
	MaxSavedSteps = 200_000
	// MaxSavedStepBytes bounds each step, and all that is no step together. Decoded, they can take thirty times as much.
	MaxSavedStepBytes = 8 << 20
)

// ErrSavedTooLarge is the error of a saved plan that is past a limit.
var ErrSavedTooLarge = fmt.Errorf("the saved plan exceeds the limit of %d MiB, of %d objects, or of %d MiB for one object: split the files into several sets",
	MaxSavedBytes>>20, MaxSavedSteps, MaxSavedStepBytes>>20)

// ReadSaved reads a saved plan. Its steps stay JSON until each is compared.
func ReadSaved(r io.Reader) (saved Saved, err error) {
	in := &rationed{Reader: r, until: MaxSavedStepBytes}
	decoder := json.NewDecoder(in)
	if err := expect(decoder, '{'); err != nil {
		return saved, err
	}
	head := map[string]json.RawMessage{}
	for decoder.More() {
		token, err := decoder.Token()
		if err != nil {
			return saved, err
		}
		var value json.RawMessage
		if key, _ := token.(string); key == "objects" {
			saved.Objects, err = readSteps(decoder, in)
		} else if err = decoder.Decode(&value); len(head) < mostHeadFields {
			head[key] = value
		} else {
			err = errors.New("too many fields")
		}
		if err != nil {
			return saved, err
		}
	}
	if err := expect(decoder, '}'); err != nil {
		return saved, err
	}
	text, _ := json.Marshal(head) // It came from JSON.
	err = json.Unmarshal(text, &saved)
	return saved, err
}

// mostHeadFields is far more than any release writes beside the steps.
const mostHeadFields = 100

func readSteps(decoder *json.Decoder, in *rationed) (steps []json.RawMessage, err error) {
	if err := expect(decoder, '['); err != nil {
		return nil, err
	}
	leftForHead := in.until - decoder.InputOffset()
	for in.allow(decoder, MaxSavedStepBytes); decoder.More(); in.allow(decoder, MaxSavedStepBytes) {
		var step json.RawMessage
		if err := decoder.Decode(&step); err != nil {
			return nil, err
		}
		if steps = append(steps, step); len(steps) > MaxSavedSteps {
			return nil, ErrSavedTooLarge
		}
	}
	err = expect(decoder, ']')
	in.allow(decoder, leftForHead)
	return steps, err
}

func expect(decoder *json.Decoder, want json.Delim) error {
	token, err := decoder.Token()
	if err == nil && token != want {
		err = fmt.Errorf("expected %s", want)
	}
	return err
}

// rationed is a reader that fails past an offset, which moves on with each step.
type rationed struct {
	io.Reader
	read, until int64
}

func (r *rationed) allow(decoder *json.Decoder, n int64) {
	r.until = min(decoder.InputOffset()+n, MaxSavedBytes)
}

func (r *rationed) Read(p []byte) (int, error) {
	if r.read >= r.until {
		return 0, ErrSavedTooLarge
	}
	n, err := r.Reader.Read(p[:min(int64(len(p)), r.until-r.read)])
	r.read += int64(n)
	return n, err
}
