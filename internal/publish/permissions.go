package publish

import (
	"strings"

	"github.com/trimtab-cloud/trimtab/apis/config"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

// checkedName is read to see whether a store can be used.
const checkedName = "trimtab-check"

// StoreNeeds returns what a cloud's own store has to allow for some entries and records.
func StoreNeeds(cloud kind.StoreAuthority, spec *config.StoreSpec, account string, entries, records []string) []kind.Need {
	scope := strings.TrimSuffix(spec.DefaultScope, "/") + "/"
	var ids []string
	for _, name := range entries {
		ids = append(ids, scope+name)
	}
	for _, name := range records {
		ids = append(ids, scope+name)
		if !strings.HasSuffix(name, kind.AnyText) {
			ids = append(ids, scope+name+"."+kind.AnyText) // See spareName.
		}
	}
	return cloud.StoreNeeds(spec, account, ids, scope+checkedName)
}
