package secrets

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const arnSuffixLength = 6

var namePattern = regexp.MustCompile(`^[A-Za-z0-9/_+=.@-]{1,512}$`)

func errMarkedForDeletion() error {
	return refused("InvalidRequestException", "You can't perform this operation on the secret because it was marked for deletion.")
}

// find takes a name or a full ARN.
func (s *Service) find(c sim.Caller, id string) *secret {
	name, isARN := strings.CutPrefix(id, c.RegionalARN("secretsmanager", "secret:"))
	if isARN {
		name = name[:max(0, len(name)-arnSuffixLength-1)]
	}
	sec := s.secrets.Get(c.Scope(), name)
	if sec == nil || isARN && sec.ARN != id {
		return nil
	}
	if !sec.Purge.IsZero() && s.world.Reached(sec.Purge) {
		s.secrets.Delete(c.Scope(), name)
		return nil
	}
	return sec
}

// open finds a secret whose state allows the call.
func (s *Service) open(r *sim.Request, id string) (*secret, error) {
	sec := s.find(r.Caller, id)
	switch {
	case sec == nil:
		return nil, refused("ResourceNotFoundException", "Secrets Manager can't find the specified secret.")
	case r.Write && sec.OwningService != "":
		return nil, refused("InvalidRequestException", "This secret is managed by %s, and must be changed there.", sec.OwningService)
	case !sec.Deleted.IsZero() && !slices.Contains([]string{"DescribeSecret", "RestoreSecret", "DeleteSecret"}, r.Operation):
		return nil, errMarkedForDeletion()
	}
	return sec, nil
}

func (s *Service) newSecret(c sim.Caller, name string) *secret {
	return &secret{Name: name, ARN: c.RegionalARN("secretsmanager", "secret:"+name+"-"+sim.RandomID(arnSuffixLength)), Created: s.world.Now()}
}

func (s *Service) create(r *sim.Request, in *input) (output, error) {
	if !namePattern.MatchString(in.Name) {
		return output{}, refused("ValidationException", "A name has 1 to 512 letters, digits and characters of /_+=.@-")
	}
	sec := s.find(r.Caller, in.Name)
	switch {
	case sec == nil:
		sec = s.newSecret(r.Caller, in.Name)
	case !sec.Deleted.IsZero():
		return output{}, refused("InvalidRequestException", "You can't create this secret because a secret with this name is already scheduled for deletion.")
	case len(sec.Versions) == 0 || sec.Versions[0].ID != in.ClientRequestToken:
		return output{}, refused("ResourceExistsException", "The operation failed because the secret %s already exists.", in.Name)
	}
	sec = new(*sec)
	_, tagErr := sec.tag(in, sec.Created)
	out, err := sec.update(in, sec.Created)
	if err = cmp.Or(tagErr, err); err == nil {
		s.secrets.Put(r.Scope(), sec.Name, sec)
	}
	return output{ARN: sec.ARN, Name: sec.Name, VersionID: out.VersionID}, err
}

func (s *Service) delete(r *sim.Request, in *input) (output, error) {
	force, days := in.ForceDeleteWithoutRecovery, *cmp.Or(in.RecoveryWindowInDays, new(30))
	if days < 7 || days > 30 || force && in.RecoveryWindowInDays != nil {
		return output{}, refused("InvalidParameterException", "Give a RecoveryWindowInDays from 7 to 30, or ForceDeleteWithoutRecovery, but not both.")
	}
	now := s.world.Now()
	if force && s.find(r.Caller, in.SecretID) == nil {
		return output{Name: in.SecretID, DeletionDate: epoch(now)}, nil
	}
	sec, err := s.open(r, in.SecretID)
	switch {
	case err != nil:
		return output{}, err
	case force:
		sec.Deleted, sec.Purge, sec.Forced = now, s.world.Due(), true
	case sec.Deleted.IsZero():
		sec.Deleted, sec.Purge = now, now.Add(time.Duration(days)*24*time.Hour)
	}
	s.secrets.Put(r.Scope(), sec.Name, sec)
	return output{ARN: sec.ARN, Name: sec.Name, DeletionDate: epoch(sec.Purge)}, nil
}

type listFilter struct {
	Key    string
	Values []string
}

func (s *Service) list(r *sim.Request, in *input) (output, error) {
	var found []output
	for _, name := range s.secrets.IDs(r.Scope()) {
		if sec := s.find(r.Caller, name); sec != nil && (sec.Deleted.IsZero() || in.IncludePlannedDeletion) {
			row := sec.describe()
			row.ListedVersions, row.VersionIDsToStages = row.VersionIDsToStages, nil
			found = append(found, row)
		}
	}
	for _, f := range in.Filters {
		if f.Key != "name" {
			return output{}, refused("InvalidParameterException", "The sandbox filters secrets by name only.")
		}
		found = slices.DeleteFunc(found, func(o output) bool {
			return !slices.ContainsFunc(f.Values, func(prefix string) bool { return strings.HasPrefix(o.Name, prefix) })
		})
	}
	if in.MaxResults < 0 || in.MaxResults > 100 {
		return output{}, refused("InvalidParameterException", "MaxResults must be from 1 to 100.")
	}
	page, next, err := sim.Page(r, found, func(o output) string { return o.Name }, in.NextToken, cmp.Or(in.MaxResults, 100))
	return output{SecretList: append([]output{}, page...), NextToken: next}, err
}

// PutManaged stores a value in a secret that RDS owns, and returns its ARN. Call it inside World.Do.
func (s *Service) PutManaged(c sim.Caller, name, text string) string {
	sec := s.find(c, name)
	if sec == nil {
		sec = s.newSecret(c, name)
		sec.OwningService = "rds"
	}
	sec.Versions = append(sec.Versions, version{value{SecretString: text}, sim.UUID(), s.world.Now()})
	s.secrets.Put(c.Scope(), name, sec)
	return sec.ARN
}

// DeleteManaged removes a secret that RDS owns. Call it inside World.Do.
func (s *Service) DeleteManaged(c sim.Caller, name string) { s.secrets.Delete(c.Scope(), name) }
