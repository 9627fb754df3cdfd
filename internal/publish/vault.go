package publish

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"strings"

	"github.com/hashicorp/vault/api"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// metadataPrefix sets metadata apart from details in version 1, which has no place of its own for it.
const metadataPrefix = "metadata:"

type vaultSlot struct {
	*vault

	name    string
	exists  bool
	have    entry
	version int
}

func (s vaultSlot) entry() (entry, bool) { return s.have, s.exists }

func (s vaultSlot) holds(want entry) (bool, error) { return s.have.holds(want) }

func (s vaultSlot) conditional() bool        { return s.spec.Version != "v1" }
func (vaultSlot) removesConditionally() bool { return false }

func (s vaultSlot) path(part string) string {
	return strings.TrimPrefix(path.Join(s.spec.MountPath, part, s.scope, s.name), "/")
}

func (v *vault) open(ctx context.Context, name string) (slot, error) {
	if err := v.checkEngine(ctx); err != nil {
		return nil, err
	}
	s := vaultSlot{vault: v, name: name}
	if v.spec.Version == "v1" {
		return openVaultV1(ctx, s)
	}
	return openVaultV2(ctx, s)
}

// checkEngine asks Vault what is mounted, as its own command line does. A version
// 1 engine would take a version 2 write, and put the password where no read finds it.
func (v *vault) checkEngine(ctx context.Context) error {
	if v.engineChecked.Load() {
		return nil
	}
	mountPath := strings.Trim(v.spec.MountPath, "/") + "/"
	return v.call(ctx, "look at", mountPath, func() error {
		response, err := v.api.Logical().ReadRawWithContext(ctx, "sys/internal/ui/mounts/"+mountPath)
		if response != nil {
			defer func() { _ = response.Body.Close() }()
		}
		refusal, refused := errors.AsType[*api.ResponseError](err)
		if refused && (refusal.StatusCode == http.StatusForbidden || refusal.StatusCode == http.StatusNotFound) {
			return nil // The read that follows says more.
		} else if err != nil {
			return err
		}
		var answer vaultAnswer[vaultMount]
		if response.DecodeJSON(&answer) != nil || answer.Data == nil {
			return v.wrongEngine()
		}
		err = answer.Data.check(mountPath, cmp.Or(v.spec.Version, "v2"))
		v.engineChecked.Store(err == nil)
		return err
	})
}

type vaultMount struct {
	Path, Type string
	Options    struct{ Version string }
}

func (m vaultMount) check(mountPath, version string) error {
	switch actual := "v" + cmp.Or(m.Options.Version, "1"); {
	case m.Type != "kv" && m.Type != "generic":
		return kind.Blocked.Errorf("it is an engine of type %.40q: give a key-value engine in vault.mountPath", m.Type)
	case actual != version:
		return kind.Blocked.Errorf("it is a key-value engine %.4s: set vault.version to that", actual)
	case actual == "v2" && !strings.HasSuffix("/"+mountPath, "/"+m.Path):
		return kind.Blocked.Errorf("the engine is mounted at %.100q: give that in vault.mountPath, and the rest in defaultScope", m.Path)
	}
	return nil
}

// vaultDetails reads values of any JSON type, which someone else may have written.
func vaultDetails(values map[string]any) kind.Details {
	if values == nil {
		return nil
	}
	d := kind.Details{}
	for key, value := range values {
		d[key] = kind.Secret(fmt.Sprint(value))
	}
	return d
}

type vaultV1 struct{ vaultSlot }

func openVaultV1(ctx context.Context, s vaultSlot) (slot, error) {
	values, err := vaultRead[map[string]any](ctx, s.vault, s.path(""))
	if err != nil || values == nil {
		return vaultV1{s}, err
	}
	details, tags := vaultDetails(*values), map[string]string{}
	for key, value := range details {
		if name, ok := strings.CutPrefix(key, metadataPrefix); ok {
			tags[name] = string(value)
			delete(details, key)
		}
	}
	s.exists, s.have = true, entryFromTags(tags)
	s.have.details = details
	return vaultV1{s}, nil
}

func (s vaultV1) put(ctx context.Context, want entry) error {
	body := map[string]any{}
	for key, value := range want.details {
		body[key] = string(value)
	}
	for key, value := range labels.Merge(s.have.labels, want.tags()) {
		body[metadataPrefix+key] = value
	}
	return s.write(ctx, s.path(""), body)
}

func (s vaultV1) remove(ctx context.Context) error { return s.delete(ctx, s.path("")) }

type vaultV2 struct{ vaultSlot }

type vaultMetadata struct {
	// Version comes with the data, and CurrentVersion with the metadata.
	Version        int               `json:"version"`
	CurrentVersion int               `json:"current_version"`
	Custom         map[string]string `json:"custom_metadata"`
	Destroyed      bool              `json:"destroyed"`
}

type vaultVersion struct {
	Data     map[string]any `json:"data"`
	Metadata *vaultMetadata `json:"metadata"`
}

func openVaultV2(ctx context.Context, s vaultSlot) (slot, error) {
	latest, err := vaultRead[vaultVersion](ctx, s.vault, s.path("data"))
	switch {
	case err != nil:
		return nil, err
	case latest == nil:
		// Metadata may be there before any version is.
		latest = &vaultVersion{}
		if latest.Metadata, err = vaultRead[vaultMetadata](ctx, s.vault, s.path("metadata")); err != nil || latest.Metadata == nil {
			return vaultV2{s}, err
		}
	case latest.Metadata == nil:
		return nil, s.wrongEngine()
	}
	s.exists, s.have = true, entryFromTags(latest.Metadata.Custom)
	s.have.details, s.version = vaultDetails(latest.Data), max(latest.Metadata.Version, latest.Metadata.CurrentVersion)
	if latest.Data == nil && s.version > 0 {
		s.have.withheld = s.deletedVersion(latest.Metadata.Destroyed)
	}
	return vaultV2{s}, nil
}

// deletedVersion explains a latest version that was deleted, or has outlived the mount's delete_version_after.
func (s vaultSlot) deletedVersion(destroyed bool) error {
	at := s.path("")
	state, cure := "is deleted or has expired", fmt.Sprintf("bring it back with `vault kv undelete -versions=%d %s`", s.version, at)
	if destroyed {
		state, cure = "is destroyed", "bring an earlier one back with `vault kv rollback`"
	}
	return kind.Blocked.Errorf("version %d of %s %s, and %w: %s, or give it up with `vault kv metadata delete %s`", s.version, at, state, ErrWithheld, cure, at)
}

// put writes the owner first, so that a crash cannot leave a value that nobody owns.
func (s vaultV2) put(ctx context.Context, want entry) error {
	if !covers(s.have.labels, want.tags()) {
		if err := s.write(ctx, s.path("metadata"), map[string]any{"custom_metadata": labels.Merge(s.have.labels, want.tags())}); err != nil {
			return err
		}
	}
	if s.have.details != nil && maps.Equal(s.have.details, want.details) {
		return nil
	}
	return s.write(ctx, s.path("data"), map[string]any{"data": reveal[string](want.details), "options": map[string]int{"cas": s.version}})
}

func (s vaultV2) remove(ctx context.Context) error { return s.delete(ctx, s.path("metadata")) }
