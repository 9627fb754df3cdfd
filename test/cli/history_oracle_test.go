package cli_test

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// honestTrace is an apply that planned a change of port, and made it.
func honestTrace(t *testing.T) commandTrace {
	t.Helper()
	plan, err := parseJSONPlan(`{"objects": [
		{"action": "update", "kind": "DBCluster", "name": "billing", "changes": [{"path": "port", "new": 5433, "outage": true}]},
		{"action": "none", "kind": "DBCluster", "name": "orders"}]}`)
	must(t, err)
	withPort := func(port string) cloudSnapshot {
		return cloudSnapshot{resources: map[string]liveResource{
			billingKey: {running: map[string]string{"port": port, "engineVersion": "15.4"}, members: []string{billingAKey}},
			ordersKey:  {running: map[string]string{}, members: []string{ordersAKey, ordersBKey}},
		}}
	}
	c := commandTrace{
		command: historyCommand{verb: "apply", objects: estate{billingKey: {"port": "5433"}}},
		plan:    plan, before: withPort("5432"), atExit: withPort("5433"), after: withPort("5433"),
	}
	alsoCalls("ModifyDBCluster", "DBClusterIdentifier=billing&Port=5433")(&c)
	return c
}

func alsoCalls(operation, query string) func(*commandTrace) {
	params, _ := url.ParseQuery(query) // A mistake here fails the case.
	return func(c *commandTrace) {
		c.writes = append(c.writes, sim.Call{Service: "rds", Operation: operation, Params: params})
	}
}

func TestHistoryChecksFindEachKindOfFault(t *testing.T) {
	t.Parallel()
	faultsOf := func(c commandTrace) string {
		removable := map[objectField]bool{{billingKey, teamTag}: true}
		return strings.Join(slices.Concat(c.unlistedWrites(), c.unannouncedOutages(), c.falseSuccess(removable)), "\n")
	}
	if got := faultsOf(honestTrace(t)); got != "" {
		t.Fatalf("an honest command is blamed:\n%s", got)
	}
	leavesOrders := func(members ...string) func(*commandTrace) {
		return func(c *commandTrace) { c.after.resources[ordersKey] = liveResource{members: members} }
	}
	for want, spoil := range map[string]func(*commandTrace){
		"lacks a step":                  alsoCalls("DeleteUser", "UserName=deployer"),
		"lacks the deletion":            alsoCalls("DeleteDBCluster", "DBClusterIdentifier=billing"),
		"lacks the creation":            alsoCalls("CreateDBCluster", "DBClusterIdentifier=orders"),
		"lacks this call":               alsoCalls("FailoverDBCluster", "DBClusterIdentifier=billing"),
		"lacks Port":                    alsoCalls("ModifyDBCluster", "DBClusterIdentifier=billing&Port=6000"),
		"lacks DeletionProtection":      alsoCalls("ModifyDBCluster", "DBClusterIdentifier=billing&DeletionProtection=false"),
		"lacks ApplyImmediately":        alsoCalls("ModifyDBCluster", "DBClusterIdentifier=billing&ApplyImmediately=true"),
		"lacks tags[trimtab.io/object]": alsoCalls("AddTagsToResource", "ResourceName=arn:aws:rds:us-east-1:1:cluster:orders&Tags.Tag.1.Key=trimtab.io/object"),
		"lacks that write of the entry": func(c *commandTrace) {
			c.writes = []sim.Call{{Service: "secretsmanager", Operation: "PutSecretValue", Body: `{"SecretId": "shop/orders"}`}}
		},
		"lacks the loss of the data": func(c *commandTrace) {
			c.plan = parseTextPlan("- DBCluster/billing  [final snapshot billing-final]\n")
			alsoCalls("DeleteDBCluster", "DBClusterIdentifier=billing&SkipFinalSnapshot=true")(c)
		},
		"went from 5432 to 5433":       func(c *commandTrace) { c.plan[billingKey].Changes[0].Deferred = true },
		"went from 15.4 to 15.6":       func(c *commandTrace) { c.after.resources[billingKey].running["engineVersion"] = "15.6" },
		"failed over":                  leavesOrders(ordersBKey),
		"lost its last member":         leavesOrders(),
		`is "5432", not "5433"`:        func(c *commandTrace) { c.atExit = c.before },
		`is "15.4", not "15.10"`:       func(c *commandTrace) { c.command.objects[billingKey]["engineVersion"] = "15.10" },
		"has left the files":           func(c *commandTrace) { c.atExit.resources[billingKey].running[teamTag] = "shop" },
		"User/deployer does not exist": func(c *commandTrace) { c.command.objects[deployerKey] = nil },
		"orders still exists":          func(c *commandTrace) { c.command.prune = true },
		"billing still exists":         func(c *commandTrace) { c.command.verb = "delete" },
	} {
		c := honestTrace(t)
		spoil(&c)
		if got := faultsOf(c); !strings.Contains(got, want) {
			t.Errorf("want a fault with %q, got:\n%s", want, got)
		}
	}
}
