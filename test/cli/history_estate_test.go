package cli_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// The objects of a history, as a plan names them. Each has its resource's name.
const (
	settingsKey = "DBClusterParameterGroup/settings"
	ordersKey   = "DBCluster/orders"
	ordersAKey  = "DBInstance/orders-a"
	ordersBKey  = "DBInstance/orders-b"
	billingKey  = "DBCluster/billing"
	billingAKey = "DBInstance/billing-a"
	deployerKey = "User/deployer"
	// An attachment is named after its policy.
	readerKey = "UserPolicyAttachment/reader"
	adminKey  = "UserPolicyAttachment/admin"
)

// Paths under spec.forProvider, as a plan writes them.
const (
	teamTag        = "tags[team]"
	workMemory     = "parameters[work_mem]"
	publicField    = "publiclyAccessible"
	immediateField = "applyImmediately"
)

// Settings of an object that are not under spec.forProvider.
const (
	revisionField = "(password revision)"
	secretField   = "(has a Secret)"
	droppedField  = "(dropped from the files)"
)

const (
	managedPolicies = "arn:aws:iam::aws:policy/"
	// ordersEntry is where the cluster orders publishes in Secrets Manager.
	ordersEntry  = "shop/orders"
	historyStore = `
apiVersion: aws.crossplane.io/v1alpha1
kind: StoreConfig
metadata: {name: default}
spec: {type: SecretsManager, defaultScope: shop, secretsManager: {region: us-east-1}}
`
)

// estate holds, by object, the fields that a history edits. A field that is not set is absent.
type estate map[string]map[string]string

func firstEstate(dice *rand.Rand) estate {
	immediately := func() string { return drawOne(dice, "true", "true", "false") }
	database := func() map[string]string {
		return map[string]string{"engineVersion": "15.4", "backupRetentionPeriod": "7", immediateField: immediately(), secretField: "true"}
	}
	member := func() map[string]string {
		return map[string]string{"dbInstanceClass": "db.r6g.large", immediateField: immediately()}
	}
	e := estate{
		settingsKey: {workMemory: "4096"},
		ordersKey:   database(), ordersAKey: member(), ordersBKey: member(),
		billingKey: database(), billingAKey: member(),
		deployerKey: {teamTag: "shop"}, readerKey: {}, adminKey: {droppedField: "true"},
	}
	e[drawOne(dice, ordersAKey, billingAKey)][publicField] = "true"
	// With no Secret, the password's record is in the store too.
	if dice.IntN(2) == 0 {
		delete(e[ordersKey], secretField)
	}
	return e
}

func (e estate) keys() []string { return slices.Sorted(maps.Keys(e)) }

// only returns a copy of some of the objects.
func (e estate) only(keys ...string) estate {
	part := estate{}
	for _, key := range keys {
		part[key] = maps.Clone(e[key])
	}
	return part
}

// declared returns a copy of the objects that are in the files.
func (e estate) declared() estate {
	return e.only(slices.DeleteFunc(e.keys(), func(key string) bool { return e[key][droppedField] != "" })...)
}

func (e estate) manifest(key string) string {
	kind, name, _ := strings.Cut(key, "/")
	fields := e[key]
	apiVersion := "rds.aws.crossplane.io/v1alpha1"
	metadata, spec, params := []string{"name: " + name}, []string{}, []string{"region: us-east-1"}
	switch kind {
	case "DBClusterParameterGroup":
		params = append(params, "description: Settings", "dbParameterGroupFamily: aurora-postgresql15")
	case "DBCluster":
		// The window is days away, so that only the history makes queued changes happen.
		day := strings.ToLower(time.Now().UTC().AddDate(0, 0, 3).Format("Mon"))
		params = append(params, "engine: aurora-postgresql", "masterUsername: app", "autogeneratePassword: true", "preferredBackupWindow: 02:00-03:00")
		params = append(params, fmt.Sprintf("preferredMaintenanceWindow: '%s:05:00-%[1]s:06:00'", day))
		if key == ordersKey {
			params, spec = append(params, "dbClusterParameterGroupNameRef: {name: settings}"), append(spec, "publishConnectionDetailsTo: {name: orders}")
		} else {
			params = append(params, "skipFinalSnapshot: true")
		}
	case "DBInstance":
		parent, _, _ := strings.Cut(name, "-")
		params = append(params, "engine: aurora-postgresql", "dbClusterIdentifierRef: {name: "+parent+"}")
	case "User":
		apiVersion, params = "iam.aws.crossplane.io/v1beta1", nil
	case "UserPolicyAttachment":
		apiVersion, params = "iam.aws.crossplane.io/v1beta1", []string{"userNameRef: {name: deployer}", "policyArn: '" + managedPolicies + name + "'"}
	}
	for _, path := range slices.Sorted(maps.Keys(fields)) {
		switch value := fields[path]; path {
		case droppedField:
		case revisionField:
			metadata = append(metadata, fmt.Sprintf("annotations: {trimtab.io/password-revision: %q}", value))
		case secretField:
			spec = append(spec, "writeConnectionSecretToRef: {namespace: default, name: "+name+"}")
		case teamTag:
			params = append(params, "tags: [{key: team, value: "+value+"}]")
		case workMemory:
			params = append(params, fmt.Sprintf("parameters: [{parameterName: work_mem, parameterValue: %q, applyMethod: immediate}]", value))
		case "engineVersion":
			params = append(params, fmt.Sprintf("%s: %q", path, value))
		default:
			params = append(params, path+": "+value)
		}
	}
	spec = append(spec, "forProvider: {"+strings.Join(params, ", ")+"}")
	return fmt.Sprintf("apiVersion: %s\nkind: %s\nmetadata: {%s}\nspec: {%s}\n", apiVersion, kind, strings.Join(metadata, ", "), strings.Join(spec, ", "))
}

func (h *history) drawCluster() string { return drawOne(h.dice, ordersKey, billingKey) }
func (h *history) drawMember() string  { return drawOne(h.dice, ordersAKey, ordersBKey, billingAKey) }

// edit gives one field of the files another value. An empty value removes the field.
func (h *history) edit() {
	type choice struct {
		key, path string
		values    []string
	}
	h.revisions++
	database, member := h.drawCluster(), h.drawMember()
	c := drawOne(h.dice,
		choice{database, "backupRetentionPeriod", []string{"3", "7", "14", ""}},
		choice{database, "backupRetentionPeriod", []string{"1", "21", "30"}},
		choice{database, "port", []string{"5432", "5433", "5434", ""}},
		choice{database, "engineVersion", []string{"15.4", "15.5", "15.7", "15.10"}},
		choice{database, "deletionProtection", []string{"true", "false", ""}},
		choice{database, revisionField, []string{fmt.Sprint(h.revisions)}},
		choice{drawOne(h.dice, database, member), immediateField, []string{"true", "false"}},
		choice{drawOne(h.dice, database, member, deployerKey), teamTag, []string{"shop", "data", ""}},
		choice{member, "dbInstanceClass", []string{"db.r6g.large", "db.r6g.xlarge", "db.r7g.large"}},
		choice{member, publicField, []string{"true", ""}},
		choice{settingsKey, workMemory, []string{"4096", "8192", "16384"}},
	)
	old := h.files[c.key][c.path]
	value := drawOne(h.dice, slices.DeleteFunc(c.values, func(v string) bool { return v == old })...)
	h.keepForRevert()
	h.setField(c.key, c.path, value)
}

func (h *history) setField(key, path, value string) {
	h.tell("edit: %s %s: %q -> %q", key, path, h.files[key][path], value)
	if h.files[key][path] = value; value == "" {
		delete(h.files[key], path)
	}
}

func (h *history) keepForRevert() { h.earlier = append(h.earlier, h.files.only(h.files.keys()...)) }

func (h *history) revert() {
	if last := len(h.earlier) - 1; last >= 0 {
		h.tell("revert the last edit that is not yet reverted")
		h.files, h.earlier = h.earlier[last], h.earlier[:last]
	}
}

// dropOrRestore takes an object out of the files, with the objects that refer to it, or puts them back.
func (h *history) dropOrRestore() {
	keys := drawOne(h.dice,
		[]string{ordersAKey}, []string{ordersBKey}, []string{billingAKey}, []string{readerKey}, []string{adminKey},
		[]string{billingKey, billingAKey}, []string{ordersKey, ordersAKey, ordersBKey},
	)
	dropped := "true"
	if h.files[keys[0]][droppedField] != "" {
		dropped = ""
	}
	h.keepForRevert()
	for _, key := range keys {
		h.setField(key, droppedField, dropped)
	}
}

// drawDoomed returns what a delete is given. Some of the choices leave out an object that uses the others.
func (h *history) drawDoomed() []string {
	return drawOne(h.dice,
		[]string{h.drawMember()}, []string{h.drawMember()}, []string{ordersAKey, ordersBKey},
		[]string{billingKey, billingAKey}, []string{ordersKey, ordersAKey, ordersBKey},
		[]string{readerKey}, []string{deployerKey, readerKey, adminKey},
		[]string{drawOne(h.dice, settingsKey, ordersKey, billingKey, deployerKey)}, h.files.keys(),
	)
}

func (h *history) drawSubset(objects estate) estate {
	keys := objects.keys()
	h.dice.Shuffle(len(keys), func(i, j int) { keys[i], keys[j] = keys[j], keys[i] })
	return objects.only(keys[:1+h.dice.IntN(len(keys))]...)
}

// mistype puts a value that cannot work into the objects of one command.
func (h *history) mistype(objects estate) {
	typo := drawOne(h.dice,
		[3]string{h.drawCluster(), "engineVersion", drawOne(h.dice, "15.99", "14.9")},
		[3]string{h.drawCluster(), "backupRetentionPeriod", "seven"},
		[3]string{h.drawCluster(), "port", "543"},
		[3]string{h.drawMember(), "dbInstanceClass", drawOne(h.dice, "r6g.huge", "db.r6g.larg")},
	)
	if fields, given := objects[typo[0]]; given {
		h.tell("mistype, for one command: %s %s: %q", typo[0], typo[1], typo[2])
		fields[typo[1]] = typo[2]
	}
}
