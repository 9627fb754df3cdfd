package kms

import (
	"regexp"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const (
	aliasPrefix = "alias/"
	// awsAliases name the keys that AWS manages. The sandbox holds none of those.
	awsAliases = "alias/aws/"
)

var aliasName = regexp.MustCompile(`^alias/[a-zA-Z0-9/_-]{1,250}$`)

type alias struct {
	// Key is its key's id.
	Key              string
	Created, Updated time.Time
}

type listedAlias struct {
	AliasName, AliasArn           string
	TargetKeyID                   string `json:"TargetKeyId"`
	CreationDate, LastUpdatedDate float64
}

// alias returns nil for one that went with its key.
func (s *Service) alias(c sim.Caller, name string) *alias {
	if a := s.aliases.Get(c.Scope(), name); a != nil && s.find(c, a.Key) != nil {
		return a
	}
	return nil
}

// putAlias serves CreateAlias and UpdateAlias.
func (s *Service) putAlias(r *sim.Request, in *input) error {
	switch {
	case !aliasName.MatchString(in.AliasName):
		return invalid("An alias is alias/ and then letters, digits and characters of /_-")
	case strings.HasPrefix(in.AliasName, awsAliases):
		return refused("NotAuthorizedException", "The prefix %s is reserved.", awsAliases)
	}
	target, err := s.open(r, in.TargetKeyID, keyOperation{states: notDeleting})
	if err != nil {
		return err
	}
	next := alias{Key: target.ID, Created: s.world.Now(), Updated: s.world.Now()}
	switch old, creates := s.alias(r.Caller, in.AliasName), r.Operation == "CreateAlias"; {
	case creates && old != nil:
		return refused("AlreadyExistsException", "An alias with the name %s already exists", r.RegionalARN("kms", in.AliasName))
	case creates:
	case old == nil:
		return noAlias(r, in)
	default:
		before, err := s.open(r, old.Key, keyOperation{})
		if err != nil {
			return err
		}
		if before.Usage != target.Usage || (before.Spec == symmetric) != (target.Spec == symmetric) {
			return invalid("Alias %s cannot move to a key of another type or usage.", in.AliasName)
		}
		next.Created = old.Created
	}
	s.aliases.Put(r.Scope(), in.AliasName, &next)
	return nil
}

func noAlias(r *sim.Request, in *input) error {
	return refused("NotFoundException", "Alias %s is not found.", r.RegionalARN("kms", in.AliasName))
}

func (s *Service) deleteAlias(r *sim.Request, in *input) error {
	a := s.alias(r.Caller, in.AliasName)
	if a == nil {
		return noAlias(r, in)
	}
	_, err := s.open(r, a.Key, keyOperation{})
	if err == nil {
		s.aliases.Delete(r.Scope(), in.AliasName)
	}
	return err
}

func (s *Service) listAliases(r *sim.Request, in *input) (out output, err error) {
	only := s.find(r.Caller, in.KeyID)
	if in.KeyID != "" && only == nil {
		return out, refused("NotFoundException", "Key '%s' does not exist", in.KeyID)
	}
	var all []listedAlias
	for _, name := range s.aliases.IDs(r.Scope()) {
		if a := s.alias(r.Caller, name); a != nil && (only == nil || only.ID == a.Key) {
			all = append(all, listedAlias{name, r.RegionalARN("kms", name), a.Key, epoch(a.Created), epoch(a.Updated)})
		}
	}
	out.Aliases, err = page(r, in, &out, all, func(a listedAlias) string { return a.AliasName }, 50, 100)
	return out, err
}
