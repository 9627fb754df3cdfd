//go:build unix

package faults

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-cloud/trimtab/test/rig"
)

// passwordSource is the one Secret that the user makes.
const passwordSource = "password"

// object is a managed object, and what the cloud must hold for it.
type object struct {
	*unstructured.Unstructured
	deleted bool
	// agrees compares the cloud with the spec and with what was published.
	agrees func() error
}

// add creates an object named after the trial. In forProvider, @ stands for the trial's name.
func (tr *trial) add(group, version, kind, name, forProvider string) *object {
	name = tr.name + "-" + name
	scope, namespace := "", "namespace: "+tr.name+", "
	metadata, secret := "", namespace
	if tr.namespaced {
		scope, metadata, secret = "m.", namespace, ""
	}
	o := &object{Unstructured: rig.Object(`{apiVersion: %s.%scrossplane.io/%s, kind: %s, metadata: {%sname: %s, labels: {%s: %s}},
		spec: {writeConnectionSecretToRef: {%sname: %[6]s}, forProvider: {%[10]s}}}`,
		group, scope, version, kind, metadata, name, trialLabel, tr.name, secret, strings.ReplaceAll(forProvider, "@", tr.name))}
	tr.create(o.Unstructured)
	tr.objects = append(tr.objects, o)
	return o
}

func (tr *trial) may(meddlings ...func()) { tr.meddlings = append(tr.meddlings, meddlings...) }

func (tr *trial) secret(name string) *unstructured.Unstructured {
	return rig.Object(`{apiVersion: v1, kind: Secret, metadata: {namespace: %s, name: %s}}`, tr.name, name)
}

func differs[T comparable](what string, have, want T) error {
	if have != want {
		return fmt.Errorf("%s is %v, want %v", what, have, want)
	}
	return nil
}

// addDatabases adds three clusters, which is the fewest that are read by a list.
func (tr *trial) addDatabases() {
	password, source := "the-first-password", tr.secret(passwordSource)
	source.Object["stringData"] = map[string]any{"password": password}
	tr.create(source)
	supplied := tr.addCluster("supplied", "masterUserPasswordSecretRef: {namespace: @, name: "+passwordSource+", key: password}", &password)
	generated := tr.addCluster("generated", "autogeneratePassword: true", new(""))
	spare := tr.addCluster("spare", "autogeneratePassword: true", new(""))
	tr.may(
		func() {
			password = fmt.Sprint("password-", tr.dice.Uint32())
			tr.patch(source, `{"stringData": {"password": %q}}`, password)
		},
		func() {
			tr.patch(generated.Unstructured, `{"metadata": {"annotations": {"trimtab.io/password-revision": "%d"}}}`, tr.dice.Uint32())
		},
		func() { tr.delete(tr.secret(generated.GetName())) },
		func() { tr.remove(pick(tr.dice, supplied, spare)) },
	)
}

// addCluster expects the cluster to have *password, unless that is empty.
func (tr *trial) addCluster(name, source string, password *string) *object {
	retention := int32(7)
	o := tr.add("rds.aws", "v1alpha1", "DBCluster", name, "region: us-east-1, engine: aurora-postgresql, masterUsername: app, "+
		"backupRetentionPeriod: 7, applyImmediately: true, skipFinalSnapshot: true, "+source)
	o.agrees = func() error {
		db, exists := tr.cloud.RDS.Cluster(o.GetName())
		if !exists {
			return errors.New("there is no cluster")
		}
		actual := tr.cloud.RDS.Password(o.GetName())
		return errors.Join(
			differs("the published password", tr.published(o, "password"), actual),
			differs("the cloud's password", actual, cmp.Or(*password, actual)),
			differs("the retention", *db.BackupRetentionPeriod, retention))
	}
	tr.may(func() {
		retention = 1 + tr.dice.Int32N(35)
		tr.patch(o.Unstructured, `{"spec": {"forProvider": {"backupRetentionPeriod": %d}}}`, retention)
	})
	return o
}

func (tr *trial) addMember() {
	o := tr.add("rds.aws", "v1alpha1", "DBInstance", "writer",
		"region: us-east-1, engine: aurora-postgresql, dbInstanceClass: db.r6g.large, dbClusterIdentifierRef: {name: @-generated}")
	tr.may(func() { tr.remove(o) })
}

func (tr *trial) addShare() {
	accounts := []string{"111111111111", "222222222222", "333333333333"}
	if err := tr.cloud.RAM.JoinOrganization("o-a1b2c3d4e5", append([]string{"123456789012"}, accounts...)...); err != nil {
		tr.Fatal(err)
	}
	principals := accounts[:2]
	o := tr.add("ram.aws", "v1alpha1", "ResourceShare", "share",
		`region: us-east-1, name: @-share, principals: ["111111111111", "222222222222"], resourceRefs: [{kind: DBCluster, name: @-generated}]`)
	o.agrees = func() error {
		shares, err := tr.cloud.RAM.Shares()
		for _, s := range shares {
			err = errors.Join(err, differs("the principals", fmt.Sprint(s.Principals), fmt.Sprint(principals)), differs("the resources", len(s.Resources), 1))
		}
		return err
	}
	edit := func() {
		i := tr.dice.IntN(len(accounts))
		principals = slices.Delete(slices.Clone(accounts), i, i+1)
		tr.patch(o.Unstructured, `{"spec": {"forProvider": {"principals": [%q, %q]}}}`, principals[0], principals[1])
	}
	tr.may(edit, edit, func() { tr.remove(o) })
}

func (tr *trial) addAccessKey() {
	tr.add("iam.aws", "v1beta1", "User", "user", "")
	o := tr.add("iam.aws", "v1beta1", "AccessKey", "key", "userNameRef: {name: @-user}")
	o.agrees = func() error { return tr.signsIn(tr.published(o, "username"), tr.published(o, "password")) }
	tr.may(func() { tr.delete(tr.secret(o.GetName())) }, func() { tr.remove(o) })
}

// addKey adds a resource that the cloud names, and whose create has no token.
func (tr *trial) addKey() {
	description := "first"
	key := tr.add("kms.aws", "v1alpha1", "Key", "kms-key", "region: us-east-1, description: first, enableKeyRotation: true")
	alias := tr.add("kms.aws", "v1alpha1", "Alias", "alias", "region: us-east-1, targetKeyIdRef: {name: @-kms-key}")
	key.agrees = func() error {
		held, err := tr.cloud.KMS.Inventory()
		return errors.Join(err, differs("the descriptions", fmt.Sprint(held.Descriptions), fmt.Sprint([]string{description})), differs("the keys to be deleted", len(held.Scheduled), 0))
	}
	tr.may(func() { tr.remove(alias) }, func() {
		description = fmt.Sprint(tr.dice.Uint32())
		tr.patch(key.Unstructured, `{"spec": {"forProvider": {"description": %q}}}`, description)
	})
}

func (tr *trial) addPrivateAccess() {
	connection := tr.addConnection()
	tr.may(func() { tr.remove(connection) })
}

func (tr *trial) addConnection() *object {
	team := "a"
	tr.add("compute.gcp", "v1beta1", "Network", "network", "autoCreateSubnetworks: false")
	o := tr.add("compute.gcp", "v1beta1", "GlobalAddress", "range",
		"addressType: INTERNAL, purpose: VPC_PEERING, prefixLength: 16, networkRef: {name: @-network}, labels: {team: a}")
	connection := tr.add("servicenetworking.gcp", "v1beta1", "Connection", "connection",
		"parent: services/servicenetworking.googleapis.com, networkRef: {name: @-network}, reservedPeeringRangeRefs: [{name: @-range}]")
	o.agrees = func() error {
		held, err := tr.cloud.Google.Inventory(project)
		address := held.Addresses[o.GetName()]
		return errors.Join(err, differs("the label", address.Labels["team"], team), differs("the published address", tr.published(o, "address"), address.Address))
	}
	tr.may(func() {
		team = fmt.Sprint(tr.dice.Uint32())
		tr.patch(o.Unstructured, `{"spec": {"forProvider": {"labels": {"team": %q}}}}`, team)
	})
	return connection
}

func (tr *trial) addCloudSQL() {
	if err := tr.cloud.Google.SetLinger(time.Second); err != nil {
		tr.Fatal(err)
	}
	tr.addConnection()
	tr.add("compute.gcp", "v1beta1", "Subnetwork", "subnetwork", "region: us-east1, ipCidrRange: 172.16.0.0/24, networkRef: {name: @-network}")
	team := "a"
	o := tr.add("database.gcp", "v1beta1", "CloudSQLInstance", "sql-generated", "region: us-east1, databaseVersion: POSTGRES_17, skipFinalBackup: true, "+
		"settings: {tier: db-custom-1-3840, userLabels: {team: a}, ipConfiguration: {privateNetworkRef: {name: @-network}}}")
	o.agrees = func() error {
		held, err := tr.cloud.Google.Inventory(project)
		db := held.Instances[o.GetName()]
		if db.Password == "" {
			return errors.New("there is no instance, or it has no password")
		}
		return errors.Join(err, differs("the published password", tr.published(o, "password"), db.Password),
			differs("the label", *cmp.Or(db.Settings.Labels["team"], new("")), team))
	}
	rotate := func() {
		tr.patch(o.Unstructured, `{"metadata": {"annotations": {"trimtab.io/password-revision": "%d"}}}`, tr.dice.Uint32())
	}
	// The instance comes last of its stack, after most meddling. A change of its password takes several passes, and is what to strike.
	tr.finale = func() {
		_ = rig.Eventually(tr.Context(), 30*time.Second, pause, o.agrees) // While the faults last, nothing is promised.
		const span = 30
		tr.rise(2, span)
		rotate()
		tr.awaitSteps(1+tr.dice.IntN(span), lull)
		pick(tr.dice, rotate, func() { tr.delete(tr.secret(o.GetName())) }, func() { tr.remove(o) })()
	}
	tr.may(rotate, func() {
		team = fmt.Sprint(tr.dice.Uint32())
		tr.patch(o.Unstructured, `{"spec": {"forProvider": {"settings": {"userLabels": {"team": %q}}}}}`, team)
	})
}
