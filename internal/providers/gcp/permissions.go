package gcp

import (
	"encoding/json"
	"maps"
	"slices"

	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// SignIn implements kind.Authority.
func (Provider) SignIn(cfg config.Object) (way kind.SignIn) {
	spec := specOf(cfg)
	if spec.Credentials.Source == xpv2.CredentialsSourceInjectedIdentity {
		way.Start = kind.MachineCredentials
	}
	target := spec.ImpersonateServiceAccount
	if target == nil {
		return way
	}
	hop := func(account, permission string) {
		way.Hops = append(way.Hops, kind.Hop{Identity: account, Needs: kind.Needs(kind.ToPlan, []kind.Resource{{Name: account}}, permission)})
	}
	for _, delegate := range target.Delegates {
		hop(delegate, "iam.serviceAccounts.implicitDelegation")
	}
	hop(target.Name, "iam.serviceAccounts.getAccessToken")
	return way
}

// customRole is a role's definition, as gcloud takes it.
type customRole struct {
	Title       string   `json:"title"`
	Stage       string   `json:"stage"`
	Permissions []string `json:"includedPermissions"`
}

// Documents implements kind.Authority. A role names no resource, so there is one for
// the project and one for each service account: on the project, that would reach them all.
func (Provider) Documents(title string, needs []kind.Need) (documents []kind.Document) {
	places := map[string][]string{}
	for _, n := range needs {
		place := "the project"
		if n.Name != kind.AnyText {
			place = "the service account " + n.Name
		}
		places[place] = append(places[place], n.Action)
	}
	for _, place := range slices.Sorted(maps.Keys(places)) {
		text, _ := json.Marshal(customRole{title, "GA", slices.Compact(slices.Sorted(slices.Values(places[place])))}) // Strings always marshal.
		documents = append(documents, kind.Document{On: place, Text: text})
	}
	return documents
}
