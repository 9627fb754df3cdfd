//go:build unix

package faults

import (
	"fmt"
	"strings"
)

const (
	// orders has a generated password and leaves a final snapshot. billing has a supplied one.
	orders, billing = "orders", "billing"
	deployKey       = "deploy-key"
	finalSnapshot   = "orders-last"

	generated = "autogeneratePassword: true"
	supplied  = "masterUserPasswordSecretRef: {namespace: shop, name: supplied, key: password}"
	byRDS     = "manageMasterUserPassword: true"
)

// files are one commit of a team's manifests.
type files struct {
	revision int
	supplied string
	// source is the field that gives orders its password.
	source string
	// secrets and entries say where each object publishes.
	secrets, entries bool
	// keyUser is empty where there is no access key.
	keyUser string

	region, externalName          string
	scope, storeName, entryPrefix string
	mistaken                      bool
}

func (tm *team) firstFiles(scope string) files {
	f := files{
		revision: 1, supplied: tm.drawPassword(), source: generated, keyUser: "deployer",
		secrets: tm.dice.IntN(2) == 0 || tm.store == noStore, entries: tm.store != noStore,
		region: "us-east-1", scope: scope, storeName: "default",
	}
	if tm.stateless && tm.store == noStore {
		// Such a team has nowhere to keep a secret that Trimtab makes.
		f.source, f.keyUser = supplied, ""
	}
	return f
}

// A mistake is an edit that its author did not mean.
type mistake struct {
	name string
	make func(*files)
}

func (tm *team) mistakes() []mistake {
	all := []mistake{
		{"another region", func(f *files) { f.region = "us-east-2" }},
		{"another external name", func(f *files) { f.externalName = "odrers" }},
		{"a password that RDS refuses", func(f *files) { f.supplied += "@"; tm.ledger.supplied[f.supplied] = true }},
		{"the other cluster's password", func(f *files) { f.source = supplied }},
		{"the password handed to RDS", func(f *files) { f.source = byRDS }},
	}
	if tm.files.keyUser != "" {
		all = append(all, mistake{"a key for a user who does not exist", func(f *files) { f.keyUser = "deplyoer" }})
	}
	if tm.store != noStore {
		all = append(all,
			mistake{"no store", func(f *files) { f.entries, f.secrets = false, true }},
			mistake{"a store that does not exist", func(f *files) { f.storeName = "absent" }},
			mistake{"another scope", func(f *files) { f.scope += "-typo" }})
	}
	// With no state, nothing could lead back to the misnamed entries.
	if tm.store != noStore && !tm.stateless {
		all = append(all, mistake{"other entry names", func(f *files) { f.entryPrefix = "x-" }})
	}
	return all
}

func (f files) publishing(name string) (fields string) {
	if f.secrets {
		fields += fmt.Sprintf("writeConnectionSecretToRef: {namespace: shop, name: %s}, ", name)
	}
	if f.entries {
		fields += fmt.Sprintf("publishConnectionDetailsTo: {name: %s, configRef: {name: %s}}, ", f.entryPrefix+name, f.storeName)
	}
	return fields
}

func (tm *team) manifests(f files) string {
	const cluster = `{apiVersion: rds.aws.crossplane.io/v1alpha1, kind: DBCluster, metadata: {name: %s, annotations: {%s}},
  spec: {%sforProvider: {region: %s, engine: aurora-postgresql, masterUsername: app, applyImmediately: true, %s, %s}}}`
	annotations := fmt.Sprintf(`trimtab.io/password-revision: "%d"`, f.revision)
	if f.externalName != "" {
		annotations += ", crossplane.io/external-name: " + f.externalName
	}
	documents := []string{
		fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {namespace: shop, name: supplied}, stringData: {password: %q}}`, f.supplied),
		fmt.Sprintf(cluster, orders, annotations, f.publishing(orders), f.region, f.source, "finalDBSnapshotIdentifier: "+finalSnapshot),
		fmt.Sprintf(cluster, billing, "", f.publishing(billing), "us-east-1", supplied, "skipFinalSnapshot: true"),
	}
	if f.keyUser != "" {
		user := "userNameRef: {name: deployer}"
		if f.keyUser != tm.files.keyUser {
			user = "userName: " + f.keyUser
		}
		documents = append(documents,
			`{apiVersion: iam.aws.crossplane.io/v1beta1, kind: User, metadata: {name: deployer}, spec: {forProvider: {}}}`,
			fmt.Sprintf(`{apiVersion: iam.aws.crossplane.io/v1beta1, kind: AccessKey, metadata: {name: %s}, spec: {%sforProvider: {%s}}}`,
				deployKey, f.publishing(deployKey), user))
	}
	if tm.store != noStore {
		documents = append(documents, fmt.Sprintf(
			`{apiVersion: aws.crossplane.io/v1alpha1, kind: StoreConfig, metadata: {name: default}, spec: {defaultScope: %s, %s}}`, f.scope, tm.storeSpec()))
	}
	return "---\n" + strings.Join(documents, "\n---\n") + "\n"
}
