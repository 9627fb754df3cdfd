package engine_test

import (
	"encoding/json"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/rds/types"
	"github.com/crossplane/crossplane-runtime/v2/pkg/meta"
	xpv2 "github.com/crossplane/crossplane/apis/v2/core/v2"
	"github.com/google/go-cmp/cmp"
	lua "github.com/yuin/gopher-lua"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	kstatus "sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	database "github.com/trimtab-cloud/trimtab/apis/aws/database/v1beta1"
	"github.com/trimtab-cloud/trimtab/apis/aws/rds/v1alpha1"
	"github.com/trimtab-cloud/trimtab/apis/common"
	"github.com/trimtab-cloud/trimtab/apis/crds"
	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

const healthy, progressing, degraded, suspended = "Healthy", "Progressing", "Degraded", "Suspended"

// argoHealth restates the rule that Argo CD applies to *.crossplane.io. Its
// first version stopped at Ready=True, and the present one reads on.
func argoHealth(status *xpv2.ConditionedStatus, stopsAtReady bool) string {
	if status == nil {
		return healthy
	}
	health := progressing
	for _, c := range status.Conditions {
		switch {
		case c.Type == xpv2.TypeSynced && c.Status == corev1.ConditionFalse:
			return degraded
		case c.Type == xpv2.TypeReady && c.Status == corev1.ConditionTrue && stopsAtReady:
			return healthy
		case c.Type == xpv2.TypeReady && c.Status == corev1.ConditionTrue:
			health = healthy
		}
	}
	return health
}

// patchedArgoHealth runs the rule that we ship, in the interpreter that Argo CD uses.
func patchedArgoHealth(t *testing.T, o *unstructured.Unstructured) string {
	var patch struct{ Data map[string]string }
	text, err := os.ReadFile("../../deploy/argocd/health.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &patch)
	}
	vm := lua.NewState()
	defer vm.Close()
	vm.SetGlobal("obj", toLua(vm, o.Object))
	if err == nil {
		err = vm.DoString(patch.Data["resource.customizations.health.rds.aws.crossplane.io_DBCluster"])
	}
	if err != nil {
		t.Fatal(err)
	}
	return vm.GetField(vm.Get(-1), "status").String()
}

func toLua(vm *lua.LState, value any) lua.LValue {
	table := vm.NewTable()
	switch v := value.(type) {
	case string:
		return lua.LString(v)
	case bool:
		return lua.LBool(v)
	case int64:
		return lua.LNumber(v)
	case float64:
		return lua.LNumber(v)
	case []any:
		for _, item := range v {
			table.Append(toLua(vm, item))
		}
	case map[string]any:
		for key, member := range v {
			table.RawSetString(key, toLua(vm, member))
		}
	}
	return table
}

type verdicts struct {
	Flux                       kstatus.Status
	Argo, OlderArgo, PatchArgo string
}

func judge(t *testing.T, o *unstructured.Unstructured) verdicts {
	t.Helper()
	var typed struct{ Status *xpv2.ConditionedStatus }
	text, err := o.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(text, &typed)
	}
	result, fluxErr := kstatus.Compute(o)
	if err != nil || fluxErr != nil {
		t.Fatal(err, fluxErr)
	}
	return verdicts{result.Status, argoHealth(typed.Status, false), argoHealth(typed.Status, true), patchedArgoHealth(t, o)}
}

func TestNoKindIsHealthyBeforeItsFirstStatus(t *testing.T) {
	for _, gvk := range crds.Kinds() {
		schema, has := crds.For(gvk).Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["status"]
		if !has {
			continue
		}
		o := &unstructured.Unstructured{}
		text := `{"apiVersion":"` + gvk.GroupVersion().String() + `","kind":"` + gvk.Kind + `","metadata":{"generation":1}`
		if schema.Default != nil {
			text += `,"status":` + string(schema.Default.Raw)
		}
		if err := o.UnmarshalJSON([]byte(text + "}")); err != nil {
			t.Fatal(err)
		}
		if got := judge(t, o); got != (verdicts{kstatus.InProgressStatus, progressing, progressing, progressing}) {
			t.Errorf("%s: got %+v", gvk, got)
		}
	}
}

// addSubnetGroup stores an object with the given readiness, and has the cluster refer to it.
func (b *bench) addSubnetGroup(ready xpv2.Condition) {
	group := &database.DBSubnetGroup{}
	group.Name = "private"
	meta.SetExternalName(group, "private-subnets")
	group.SetConditions(ready)
	b.must(b.env.Reader.(client.Writer).Create(b.Context(), group))
	b.referToSubnetGroup()
}

func (b *bench) referToSubnetGroup() {
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.DBSubnetGroupNameRef = &xpv2.Reference{Name: "private"} })
}

func TestGitOpsToolsReadEachOutlook(t *testing.T) {
	var (
		done    = verdicts{kstatus.CurrentStatus, healthy, healthy, healthy}
		working = verdicts{kstatus.InProgressStatus, progressing, progressing, progressing}
		blocked = verdicts{kstatus.InProgressStatus, degraded, degraded, degraded}
		failed  = verdicts{kstatus.FailedStatus, degraded, degraded, degraded}
	)
	retain := func(p *v1alpha1.DBClusterParameters) { p.BackupRetentionPeriod = new(int32(14)) }
	fail := func(b *bench, operation, code string, status int) {
		b.cloud.Inject(sim.Fault{Operation: operation, Code: code, Status: status})
	}
	for name, c := range map[string]struct {
		// exists settles the object before the story begins.
		exists  bool
		story   func(*bench)
		outlook common.Outlook
		want    verdicts
	}{
		"settled": {true, func(*bench) {}, common.OutlookSettled, done},
		"created": {false, func(*bench) {}, common.OutlookProgressing, working},
		"edited":  {true, func(b *bench) { b.edit(retain) }, common.OutlookProgressing, working},
		"settled again": {true, func(b *bench) {
			b.edit(retain)
			b.pass()
		}, common.OutlookSettled, done},
		"drifted": {true, func(b *bench) {
			b.must(b.cloud.RDS.EditCluster("db", func(c *types.DBCluster) { c.BackupRetentionPeriod = new(int32(1)) }))
		}, common.OutlookProgressing, working},
		"edit waits for a busy cloud": {true, func(b *bench) {
			fail(b, "ModifyDBCluster", "InvalidDBClusterStateFault", 400)
			b.edit(retain)
		}, common.OutlookProgressing, working},
		"cloud cannot be read": {true, func(b *bench) {
			fail(b, "DescribeDBClusters", "InternalFailure", 500)
		}, common.OutlookProgressing, blocked},
		"its turn comes after another's": {false, func(b *bench) { b.addSubnetGroup(xpv2.Creating()) }, common.OutlookWaiting, working},
		"reference leads nowhere":        {false, (*bench).referToSubnetGroup, common.OutlookWaiting, blocked},
		"edit refers to nothing":         {true, (*bench).referToSubnetGroup, common.OutlookWaiting, blocked},
		"create is refused": {false, func(b *bench) {
			fail(b, "CreateDBCluster", "InvalidParameterCombination", 400)
		}, common.OutlookStuck, failed},
		"edit is refused": {true, func(b *bench) {
			b.edit(func(p *v1alpha1.DBClusterParameters) { p.Engine = "aurora-mysql" })
		}, common.OutlookStuck, failed},
		"stopped in the cloud": {true, func(b *bench) {
			b.must(b.cloud.RDS.SetClusterStatus("db", "stopped"))
		}, common.OutlookStuck, verdicts{kstatus.FailedStatus, progressing, progressing, degraded}},
		"paused": {true, func(b *bench) {
			meta.AddAnnotations(b.db, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
		}, common.OutlookStuck, verdicts{kstatus.FailedStatus, degraded, degraded, suspended}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			if b.db.Generation = 1; c.exists {
				b.passUntil(common.OutlookSettled)
			}
			c.story(b)
			b.passUntil(c.outlook)
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(b.db)
			b.must(err)
			if got := judge(t, &unstructured.Unstructured{Object: fields}); got != c.want {
				t.Errorf("got %+v, want %+v, of %+v", got, c.want, b.db.Status.Conditions)
			}
			if b.db.GetCondition(xpv2.TypeSynced).Status == corev1.ConditionTrue && len(b.db.Status.Trimtab.Differences) > 0 {
				t.Errorf("Synced, and differs in %v", b.db.Status.Trimtab.Differences)
			}
			if b.db.GetCondition(xpv2.TypeReady).Reason == "" {
				t.Error("there is no Ready condition")
			}
		})
	}
}

func TestChangeUnderWayLeavesTheConditionsStillAndTheResourceUsable(t *testing.T) {
	b := newBench(t)
	b.passUntil(common.OutlookSettled)
	b.must(b.cloud.RDS.SetClusterStatus("db", "modifying"))
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.BackupRetentionPeriod = new(int32(14)) })
	b.pass()
	first := b.db.Status.DeepCopy().Conditions
	b.wait(time.Minute)
	b.pass()
	if !reflect.DeepEqual(first, b.db.Status.Conditions) {
		t.Errorf("the second look changed %+v to %+v", first, b.db.Status.Conditions)
	}
	if ready := b.db.GetCondition(xpv2.TypeReady); ready.Status != corev1.ConditionUnknown || !common.Serves(ready) {
		t.Errorf("got %+v", ready)
	}

	meta.AddAnnotations(b.db, map[string]string{meta.AnnotationKeyReconciliationPaused: "true"})
	if b.pass(); b.db.GetCondition(xpv2.TypeReady).Status != corev1.ConditionTrue {
		t.Errorf("with the change halted, got %+v", b.db.GetCondition(xpv2.TypeReady))
	}
}

func TestResolvedReferenceIsInTheStatusUnderItsField(t *testing.T) {
	b := newBench(t)
	b.addSubnetGroup(xpv2.Condition{Type: xpv2.TypeReady, Status: corev1.ConditionUnknown, Reason: common.ReasonUpdating})
	b.pass()
	if diff := cmp.Diff(map[string]common.ResolvedField{"dbSubnetGroupName": {Value: "private-subnets"}}, b.db.Status.Trimtab.Resolved); diff != "" {
		t.Error(diff)
	}
	b.edit(func(p *v1alpha1.DBClusterParameters) { p.DBSubnetGroupNameRef = nil })
	if b.pass(); len(b.db.Status.Trimtab.Resolved) > 0 {
		t.Errorf("a removed reference left %v", b.db.Status.Trimtab.Resolved)
	}
}
