package importer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/manifest"
)

// fitSchema makes an item's manifest pass validation, since one that does not
// would make the whole output unusable. A cloud may hold a value that the kind's
// schema refuses: an optional field with such a value is left unmanaged, with a warning.
func (im *importer) fitSchema(i *item) error {
	problems, err := im.validate(*i)
	if err != nil || len(problems) == 0 {
		return err
	}
	var warnings []string
	for _, p := range problems {
		field := parameterOf(p)
		if rule, known := rulesOf(i.kind)[field]; !known || rule.required {
			return refusal(p)
		}
		i.omitted = append(i.omitted, field)
		warnings = append(warnings, fmt.Sprintf("%s is imported without %s, because a manifest cannot hold its value: %s", i, field, p.Message))
	}
	// Other fields may need one that has gone.
	if problems, err = im.validate(*i); err != nil {
		return err
	}
	if len(problems) > 0 {
		return refusal(problems[0])
	}
	im.Warnings = append(im.Warnings, warnings...)
	return nil
}

func (im *importer) validate(i item) (manifest.Problems, error) {
	text, err := json.Marshal(im.manifest(i))
	if err != nil {
		return nil, err
	}
	_, _, err = manifest.Input{Stdin: bytes.NewReader(text)}.Load([]string{"-"})
	if problems, invalid := errors.AsType[manifest.Problems](err); invalid {
		return problems, nil
	}
	return nil, err
}

// parameterOf returns the top-level field of spec.forProvider that a problem lies in, or "".
func parameterOf(p manifest.Problem) string {
	path, inside := strings.CutPrefix(p.Field, "spec.forProvider.")
	if !inside {
		return ""
	}
	if end := strings.IndexAny(path, ".["); end >= 0 {
		return path[:end]
	}
	return path
}

// refusal drops a problem's place, which is in no file of the user's.
func refusal(p manifest.Problem) error {
	return errors.New(manifest.Problem{Field: p.Field, Message: p.Message}.String())
}
