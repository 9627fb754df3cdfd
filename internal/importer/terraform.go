package importer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trimtab-cloud/trimtab/internal/catalog"
	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/takeover/terraform"
)

// Move is what an import made of a Terraform state.
type Move struct {
	Result
	terraform.LetGo
	// Left are the resources that stay with Terraform, each with its reason in Unserved.
	Left []terraform.Resource
	// Secrets are the passwords and keys in the state that a record could take.
	Secrets []Secret
}

// FromTerraform reads a state's resources from the clouds, and writes nothing. With
// keepSecrets, the manifests publish the Secrets, which the caller has to Carry.
func FromTerraform(ctx context.Context, o Options, resources []terraform.Resource, keepSecrets bool) (Move, error) {
	m := mover{importer: newImporter(o), requestOf: map[terraform.Target]int{}, refused: map[terraform.Target]string{}}
	for _, r := range resources {
		for _, t := range r.Targets {
			if err := m.request(ctx, t); err != nil {
				return Move{}, fmt.Errorf("%s: %w", r.Address, err)
			}
		}
	}
	if err := m.fetch(ctx, m.requests, func(err error) bool { return kind.ClassOf(err) == kind.Invalid }); err != nil {
		return Move{}, err
	}
	if err := m.checkAllExist(resources); err != nil {
		return Move{}, err
	}
	m.admitAll()

	var items []item
	for _, r := range m.requests {
		if r.err == nil {
			items = append(items, r.item)
		}
	}
	items, err := m.arrange(ctx, items)
	if err != nil {
		return Move{}, err
	}
	byResource := map[key]*item{}
	for n := range items {
		byResource[items[n].resourceKey()] = &items[n]
	}
	var move Move
	for _, r := range resources {
		if r.Unserved = m.whyLeft(r); r.Unserved != "" {
			move.Left = append(move.Left, r)
			continue
		}
		if r.Note != "" {
			m.Warnings = append(m.Warnings, r.Address+": "+r.Note)
		}
		switch i := byResource[m.requests[m.requestOf[r.Targets[0]]].item.resourceKey()]; {
		case r.Secret == "":
		case i.TakesSecret:
			i.keepsSecret = keepSecrets
			move.Secrets = append(move.Secrets, Secret{Address: r.Address, of: *i, value: r.Secret})
		default:
			i.keepsSecret = i.SecretIsOurs // It was carried and then rotated, and has to stay published.
		}
	}
	m.write(items)
	move.Result = m.Result
	move.LetGo = terraform.Release(resources, func(r terraform.Resource) bool { return m.whyLeft(r) == "" })
	return move, nil
}

type mover struct {
	*importer
	requests  []request
	requestOf map[terraform.Target]int
	// refused says why a target was not asked for.
	refused map[terraform.Target]string
}

func (m *mover) request(ctx context.Context, t terraform.Target) error {
	if _, asked := m.requestOf[t]; asked {
		return nil
	}
	k, _ := catalog.For(t.Kind)
	project := ""
	if _, chooses := catalog.ProviderOf(k).(kind.AccountChooser); chooses {
		project = cmp.Or(t.At.Account, m.Project)
	}
	s, err := m.site(ctx, k, cmp.Or(t.At.Region, m.Region), project)
	switch {
	case err != nil:
		return err
	case t.At.Account != "" && t.At.Account != s.at.Account:
		// A resource of the same name in this account is another's: production's, perhaps.
		m.refused[t] = fmt.Sprintf("it is in %s %s, and the credentials are for %s: import it with others, or with --provider-config",
			catalog.ProviderOf(k).Info().AccountNoun, t.At.Account, s.at.Account)
	default:
		m.requestOf[t] = len(m.requests)
		m.requests = append(m.requests, request{site: s, id: t.ID})
	}
	return nil
}

func (m *mover) checkAllExist(resources []terraform.Resource) error {
	var missing []error
	for _, r := range resources {
		for _, t := range r.Targets {
			if n, asked := m.requestOf[t]; asked && errors.Is(m.requests[n].err, kind.ErrNotFound) {
				missing = append(missing, fmt.Errorf("%s: %s %q is not in %s", r.Address, t.Kind.Kind, t.ID, m.requests[n].site))
			}
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return fmt.Errorf("the state is out of date, or of another place: check the credentials, or refresh it with `terraform apply -refresh-only`\n%w", errors.Join(missing...))
}

// admitAll turns a resource that can have no manifest into a request that failed.
func (m *mover) admitAll() {
	for n := range m.requests {
		if r := &m.requests[n]; r.err == nil {
			r.item.Object.SetName(NameFor(r.item.Object))
			r.err = m.admit(&r.item)
		}
	}
}

func (m *mover) whyLeft(r terraform.Resource) string {
	failed := func(t terraform.Target) bool { return m.refused[t] != "" || m.requests[m.requestOf[t]].err != nil }
	n := slices.IndexFunc(r.Targets, failed)
	if n < 0 {
		return r.Unserved
	}
	if why := m.refused[r.Targets[n]]; why != "" {
		return why
	}
	return m.requests[m.requestOf[r.Targets[n]]].err.Error()
}
