package live

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// madeUp are the values that the examples hold.
var madeUp = Inputs{Region: "us-east-1", OwnAccount: "123456789012", Project: "trimtab-live", OtherAccount: "444455556666", OtherRole: "OrganizationAccountAccessRole"}

// ownName finds where an ARN in a policy document names one of the example's own clusters.
var ownName = regexp.MustCompile(`:cluster(-snapshot)?:([a-z])`)

// object is a manifest, or a mapping in one.
type object = map[string]any

// example is one directory of manifests.
type example struct {
	name, prefix string
	text         []byte
	// objects are as the files have them.
	objects []object
}

func readExamples(dir string, only []string) (examples []example, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("read the examples: %w", err)
	}
	var names []string
	for _, entry := range entries {
		// SQL objects need a network path to their server, which this test does not make, and overlays need building.
		if entry.IsDir() && entry.Name() != "application" && entry.Name() != "environments" {
			names = append(names, entry.Name())
		}
	}
	if len(only) == 0 {
		only = names
	}
	for _, name := range only {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("there is no example %q: choose from %s", name, strings.Join(names, ", "))
		}
		e := example{name: name, prefix: newPrefix()}
		files, _ := filepath.Glob(filepath.Join(dir, name, "*.yaml")) // Only a malformed pattern fails.
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			e.text = slices.Concat(e.text, []byte("\n---\n"), text)
		}
		if e.objects, err = decode(e.text); err != nil {
			return nil, fmt.Errorf("example %s: %w", name, err)
		}
		examples = append(examples, e)
	}
	return examples, nil
}

func decode(text []byte) (objects []object, err error) {
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var o object
		if err := decoder.Decode(&o); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		} else if o != nil {
			objects = append(objects, o)
		}
	}
}

// at returns the mapping at a path, or nil.
func at(o object, path ...string) object {
	for _, name := range path {
		o, _ = o[name].(object)
	}
	return o
}

// missing names the flags without which the example would act on made-up values.
func (e example) missing(in Inputs) (flags []string) {
	for _, need := range []struct {
		text, flag string
		given      bool
	}{
		{".gcp.", "-project", in.Project != ""},
		{madeUp.OtherAccount, "-other-account", in.OtherAccount != ""},
		{"subnetIds", "-subnets", len(in.Subnets) > 0},
	} {
		if !need.given && bytes.Contains(e.text, []byte(need.text)) {
			flags = append(flags, need.flag)
		}
	}
	return flags
}

// makes lists the cloud resources of the example.
func (e example) makes() (lines []string) {
	for _, o := range e.objects {
		name, spec := fmt.Sprint(e.prefix, at(o, "metadata")["name"]), at(o, "spec", "forProvider")
		switch {
		case o["kind"] == "StoreConfig":
			lines = append(lines, fmt.Sprintf("  secrets in Secrets Manager under %s%s/", e.prefix, at(o, "spec")["defaultScope"]))
		case o["kind"] == "DBCluster" && spec["skipFinalSnapshot"] != true:
			lines = append(lines, "  DBCluster "+name+", and its final snapshot")
		case o["kind"] == "Key" && spec["lookup"] == nil:
			lines = append(lines, "  Key "+name+", which KMS keeps as pending deletion for up to 30 days")
		case o["kind"] == "CloudSQLInstance":
			lines = append(lines, "  CloudSQLInstance "+name+", and its final backup, which Google keeps for a day")
		case spec != nil:
			lines = append(lines, fmt.Sprintf("  %s %s", o["kind"], name))
		}
	}
	return lines
}

// render returns the manifests with names of their own and the given inputs, before or after the edit.
func (e example) render(in Inputs, edited bool) ([]byte, error) {
	text := strings.NewReplacer(madeUp.Region, in.Region, madeUp.OwnAccount, in.OwnAccount,
		madeUp.OtherAccount, in.OtherAccount, madeUp.OtherRole, in.OtherRole).Replace(string(e.text))
	objects, err := decode([]byte(ownName.ReplaceAllString(text, ":cluster$1:"+e.prefix+"$2")))
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	for _, o := range objects {
		if spec := at(o, "spec"); o["kind"] == "StoreConfig" {
			// An account has no Vault, and its own store has more to go wrong.
			o["spec"] = object{"type": "SecretsManager", "defaultScope": fmt.Sprint(e.prefix, spec["defaultScope"]), "secretsManager": object{"region": in.Region}}
		}
		rename(o, e.prefix)
		spec := at(o, "spec", "forProvider")
		if spec["subnetIds"] != nil && in.Subnets != nil {
			spec["subnetIds"] = in.Subnets
		}
		if o["kind"] == "CloudSQLInstance" {
			spec["finalBackupRetentionDays"] = 1 // Nothing sweeps it.
		}
		if edited {
			edit(fmt.Sprint(o["kind"]), spec)
		}
		if err := encoder.Encode(o); err != nil {
			return nil, err
		}
	}
	err = encoder.Close()
	return out.Bytes(), err
}

// rename puts prefix before every name: those of objects, of references to them, and of what they publish.
func rename(value any, prefix string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			rename(item, prefix)
		}
	case object:
		for key, member := range value {
			if name, isText := member.(string); isText && (key == "name" || key == "groupName") {
				value[key] = prefix + name
			}
			rename(member, prefix)
		}
	}
}

// edit makes a change that interrupts nothing, and needs no permission that the first files did not.
func edit(kind string, spec object) {
	switch kind {
	case "DBCluster":
		spec["backupRetentionPeriod"], spec["applyImmediately"] = 3, true
	case "DBInstance":
		spec["promotionTier"] = 2
	case "DBSubnetGroup":
		spec["description"] = "Edited by the live test"
	case "Key":
		spec["tags"] = []object{{"tagKey": "edited", "tagValue": "yes"}}
	case "Network":
		spec["routingConfig"] = object{"routingMode": "GLOBAL"}
	case "CloudSQLInstance":
		at(spec, "settings")["userLabels"] = object{"edited": "yes"}
	case "GlobalAddress":
		spec["labels"] = object{"edited": "yes"}
	}
	if strings.HasPrefix(kind, "DB") || slices.Contains([]string{"ResourceShare", "Role", "User", "Policy"}, kind) {
		spec["tags"] = []object{{"key": "edited", "value": "yes"}}
	}
}
