package secrets

import (
	"bytes"
	"cmp"
	"slices"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const maxValueBytes = 65536

type tag struct{ Key, Value string }

type value struct {
	SecretString string `json:",omitempty"`
	SecretBinary []byte `json:",omitempty"`
}

func (v value) size() int { return len(v.SecretString) + len(v.SecretBinary) }

type version struct {
	value
	ID      string
	Created time.Time
}

type secret struct {
	Name, ARN, OwningService string
	Description, KmsKeyID    *string
	Tags                     []tag
	Created                  time.Time
	// Versions are oldest first. The last is AWSCURRENT, and the one before it AWSPREVIOUS.
	Versions []version
	// Deleted is when deletion was asked for, and Purge when the name is free again.
	Deleted, Purge time.Time
	Forced         bool
}

func (sec *secret) stages(i int) []string {
	switch len(sec.Versions) - i {
	case 1:
		return []string{"AWSCURRENT"}
	case 2:
		return []string{"AWSPREVIOUS"}
	}
	return nil
}

func (sec *secret) show(i int) output {
	return output{VersionID: sec.Versions[i].ID, VersionStages: sec.stages(i), CreatedDate: epoch(sec.Versions[i].Created)}
}

func (sec *secret) describe() output {
	out := output{
		ARN: sec.ARN, Name: sec.Name, Description: sec.Description, KmsKeyID: sec.KmsKeyID, OwningService: sec.OwningService,
		Tags: sec.Tags, CreatedDate: epoch(sec.Created), DeletedDate: epoch(sec.Deleted), VersionIDsToStages: map[string][]string{},
	}
	for i, v := range sec.Versions {
		if stages := sec.stages(i); stages != nil {
			out.VersionIDsToStages[v.ID] = stages
		}
	}
	return out
}

func (sec *secret) get(in *input, _ time.Time) (output, error) {
	if in.VersionID == "" {
		in.VersionStage = cmp.Or(in.VersionStage, "AWSCURRENT")
	}
	for i, v := range sec.Versions {
		if cmp.Or(in.VersionID, v.ID) == v.ID && (in.VersionStage == "" || slices.Contains(sec.stages(i), in.VersionStage)) {
			out := sec.show(i)
			out.value = v.value
			return out, nil
		}
	}
	return output{}, refused("ResourceNotFoundException", "Secrets Manager can't find the specified secret value.")
}

func (sec *secret) listVersions(in *input, _ time.Time) (output, error) {
	out := output{Versions: []output{}}
	for i := range sec.Versions {
		if in.IncludeDeprecated || sec.stages(i) != nil {
			out.Versions = append(out.Versions, sec.show(i))
		}
	}
	return out, nil
}

func (sec *secret) put(in *input, now time.Time) (output, error) {
	if in.size() == 0 || in.size() > maxValueBytes || in.SecretString != "" && in.SecretBinary != nil {
		return output{}, refused("InvalidParameterException", "Give either SecretString or SecretBinary, of 1 to %d bytes.", maxValueBytes)
	}
	for i, v := range sec.Versions {
		if v.ID != in.ClientRequestToken {
			continue
		}
		if v.SecretString != in.SecretString || !bytes.Equal(v.SecretBinary, in.SecretBinary) {
			return output{}, refused("ResourceExistsException", "Version %s already exists with another value.", v.ID)
		}
		return sec.show(i), nil
	}
	sec.Versions = append(slices.Clip(sec.Versions), version{in.value, cmp.Or(in.ClientRequestToken, sim.UUID()), now})
	return sec.show(len(sec.Versions) - 1), nil
}

func (sec *secret) update(in *input, now time.Time) (output, error) {
	sec.Description, sec.KmsKeyID = cmp.Or(in.Description, sec.Description), cmp.Or(in.KmsKeyID, sec.KmsKeyID)
	if in.size() == 0 {
		return output{}, nil
	}
	return sec.put(in, now)
}

func (sec *secret) restore(*input, time.Time) (output, error) {
	if sec.Forced {
		return output{}, errMarkedForDeletion()
	}
	sec.Deleted, sec.Purge = time.Time{}, time.Time{}
	return output{}, nil
}

func (sec *secret) tag(in *input, _ time.Time) (output, error) {
	for _, t := range in.Tags {
		if !sim.ValidTag(t.Key, t.Value) {
			return output{}, refused("InvalidParameterException", "The tag %q is not valid.", t.Key)
		}
		sec.Tags = append(sec.tagsWithout(t.Key), t)
	}
	if len(sec.Tags) > sim.MaxTags {
		return output{}, refused("InvalidParameterException", "A secret can have at most %d tags.", sim.MaxTags)
	}
	return output{}, nil
}

func (sec *secret) untag(in *input, _ time.Time) (output, error) {
	sec.Tags = sec.tagsWithout(in.TagKeys...)
	return output{}, nil
}

func (sec *secret) tagsWithout(keys ...string) []tag {
	return slices.DeleteFunc(slices.Clone(sec.Tags), func(t tag) bool { return slices.Contains(keys, t.Key) })
}
