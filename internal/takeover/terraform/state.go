// Package terraform reads a Terraform or OpenTofu state, and says which of Trimtab's resources it holds.
package terraform

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/charset"
)

// MaxBytes is the size of the largest state that is read.
const MaxBytes = 256 << 20

const howToShow = "pipe in `terraform show -json` or `tofu show -json`"

// file is a state file of version 4 or the output of `show -json`, with the members that betray other files.
type file struct {
	Version   int `json:"version"`
	Resources []struct {
		Module    string `json:"module"`
		Mode      string `json:"mode"`
		Type      string `json:"type"`
		Name      string `json:"name"`
		Provider  string `json:"provider"`
		Instances []struct {
			Key        json.RawMessage `json:"index_key"`
			Deposed    string          `json:"deposed"`
			Attributes json.RawMessage `json:"attributes"`
		} `json:"instances"`
	} `json:"resources"`

	Format string `json:"format_version"`
	Values struct {
		Root shownModule `json:"root_module"`
	} `json:"values"`

	Encryption string    `json:"encryption_version"`
	Backend    *struct{} `json:"backend"`
	Planned    *struct{} `json:"planned_values"`
}

type shownModule struct {
	Address   string `json:"address"`
	Resources []struct {
		Mode    string          `json:"mode"`
		Type    string          `json:"type"`
		Name    string          `json:"name"`
		Key     json.RawMessage `json:"index"`
		Deposed string          `json:"deposed_key"`
		Values  json.RawMessage `json:"values"`
	} `json:"resources"`
	Children []shownModule `json:"child_modules"`
}

// instance is one managed object of a state, in either form.
type instance struct {
	module, typ, name string
	// key is the index of count or for_each, as JSON.
	key string
	// provider names the provider's configuration. `show -json` does not give it.
	provider   string
	deposed    bool
	attributes json.RawMessage
}

func (i instance) address() string {
	address := strings.TrimPrefix(i.module+"."+i.typ+"."+i.name, ".")
	if i.key != "" {
		address += "[" + i.key + "]"
	}
	return address
}

var (
	instanceKey = regexp.MustCompile(`\[(\d+|"([^"\\]|\\.)*")\]`)
	traversal   = regexp.MustCompile(`^[\pL_][\pL\pN\pM_-]*(\.[\pL_][\pL\pN\pM_-]*)+$`)
)

// block is the address of the resource block that declares the instance, which has no keys.
func (i instance) block() string {
	return strings.TrimPrefix(instanceKey.ReplaceAllString(i.module, "")+"."+i.typ+"."+i.name, ".")
}

// Read returns the managed resources of a state file or of `show -json`, in the state's order.
// No error quotes the state, which holds passwords.
func Read(r io.Reader) ([]Resource, error) {
	text, err := io.ReadAll(io.LimitReader(charset.NewReader(r), MaxBytes+1))
	if err != nil {
		return nil, err
	}
	f, err := parse(text)
	if err != nil {
		return nil, err
	}
	instances := f.Values.Root.instances()
	for _, r := range f.Resources {
		for _, i := range r.Instances {
			if r.Mode == "managed" {
				instances = append(instances, instance{r.Module, r.Type, r.Name, string(i.Key), r.Provider, i.Deposed != "", i.Attributes})
			}
		}
	}
	if len(instances) == 0 {
		return nil, errors.New("the state holds no resources: check the directory and the workspace that it came from")
	}
	return translate(instances)
}

func (m shownModule) instances() (all []instance) {
	for _, r := range m.Resources {
		if r.Mode == "managed" {
			all = append(all, instance{m.Address, r.Type, r.Name, string(r.Key), "", r.Deposed != "", r.Values})
		}
	}
	for _, child := range m.Children {
		all = append(all, child.instances()...)
	}
	return all
}

func parse(text []byte) (f file, _ error) {
	if len(text) > MaxBytes {
		return f, fmt.Errorf("it is larger than %d MiB: split the state, as with `terraform state mv`", MaxBytes>>20)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return f, errors.New("it is empty, as a local state file is once the state has moved to a backend: " + howToShow)
	}
	err := json.Unmarshal(text, &f)
	if syntax, is := errors.AsType[*json.SyntaxError](err); is {
		line := 1 + bytes.Count(text[:syntax.Offset], []byte("\n"))
		return f, fmt.Errorf("line %d: it is not JSON, or is cut short: give a state file, or %s", line, howToShow)
	}
	switch {
	case f.Encryption != "":
		return f, errors.New("it is an encrypted OpenTofu state: pipe in `tofu show -json`, which decrypts it")
	case f.Planned != nil:
		return f, errors.New("it is a plan, not a state: run `show -json` with no plan file")
	case f.Backend != nil:
		return f, errors.New("it only says which backend holds the state: " + howToShow)
	case err != nil || cmp.Or(f.Version, len(f.Format)) == 0:
		return f, errors.New("it is not a Terraform state: give a state file, or " + howToShow)
	case f.Format == "" && f.Version != 4:
		return f, fmt.Errorf("it is a state of version %d, and only version 4 is read: %s", f.Version, howToShow)
	}
	return f, nil
}
