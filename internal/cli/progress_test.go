package cli

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/internal/apply"
)

func TestProgressSaysHowLongAnErrorIsWaitedFor(t *testing.T) {
	began := time.Now()
	wait := &common.Retrying{Since: metav1.NewMicroTime(began), Until: metav1.NewMicroTime(began.Add(5 * time.Minute))}
	for outlook, want := range map[common.Outlook]string{
		common.OutlookProgressing: ": retrying, 40s of 5m: the role is new",
		common.OutlookStuck:       "/: the role is new",
	} {
		o := apply.Sighting{
			Standing: apply.Standing{Outlook: outlook, Text: "the role is new"},
			Report:   common.Report{Write: &common.Write{Error: "the role is new", Retrying: wait}},
		}
		if got := progressOf(o, began.Add(40*time.Second)); !strings.HasSuffix(got, want) {
			t.Errorf("%s: got %q", outlook, got)
		}
		if o.Text = "the cluster is creating"; strings.Contains(progressOf(o, began), "retrying") {
			t.Errorf("%s: the wait outlives its error", outlook)
		}
	}
}
