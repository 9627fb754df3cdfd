package aws

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/kind"
)

func TestTagsAndMarkComeApartAgain(t *testing.T) {
	tags := []common.Tag{{Key: "a", Value: "1"}, {Key: "b"}}
	mark := kind.Mark{Owner: kind.NewOwner("prod", "Role", "", "app"), Set: "shop"}
	all := TagMap(tags, mark)
	all["aws:cloudformation:stack-name"] = "old"
	if gotTags, gotMark := SplitTags(all); !cmp.Equal(gotTags, tags) || !gotMark.Equal(mark) {
		t.Errorf("got %v and %v", gotTags, gotMark)
	}
	set, remove := MarkChange(mark, kind.Mark{Owner: mark.Owner, Revision: "2"})
	if !cmp.Equal(set, map[string]string{"trimtab.io/password-revision": "2"}) || !cmp.Equal(remove, []string{"trimtab.io/set"}) {
		t.Errorf("got set %v, remove %v", set, remove)
	}
}
