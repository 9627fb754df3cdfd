package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// ProductionStacks returns n copies of the example in dir, each under names of its own: orders0001, shop0001 and so on.
func ProductionStacks(dir string, n int) (string, error) {
	files, _ := filepath.Glob(filepath.Join(dir, "*.yaml")) // The pattern is sound.
	if len(files) == 0 {
		return "", fmt.Errorf("%s holds no manifests", dir)
	}
	var one, all strings.Builder
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&one, "---\n%s", text)
	}
	for i := 1; i <= n; i++ {
		all.WriteString(strings.NewReplacer("orders", fmt.Sprintf("orders%04d", i), "shop", fmt.Sprintf("shop%04d", i)).Replace(one.String()))
	}
	return all.String(), nil
}

// TeamStacks returns a Secrets Manager store, and n times a role, its attachment,
// a subnet group, a cluster with an entry in that store, and a member.
func TeamStacks(n int) string {
	var all strings.Builder
	all.WriteString(`---
apiVersion: aws.crossplane.io/v1alpha1
kind: StoreConfig
metadata: {name: default}
spec: {type: SecretsManager, defaultScope: teams, secretsManager: {region: us-east-1}}
`)
	for i := 1; i <= n; i++ {
		fmt.Fprintf(&all, teamStack, fmt.Sprintf("team%04d", i))
	}
	return all.String()
}

const teamStack = `---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: Role
metadata: {name: %[1]s}
spec:
  forProvider:
    assumeRolePolicyDocument: '{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "rds.amazonaws.com"}}]}'
---
apiVersion: iam.aws.crossplane.io/v1beta1
kind: RolePolicyAttachment
metadata: {name: %[1]s}
spec:
  forProvider: {roleNameRef: {name: %[1]s}, policyArn: "arn:aws:iam::aws:policy/ReadOnlyAccess"}
---
apiVersion: database.aws.crossplane.io/v1beta1
kind: DBSubnetGroup
metadata: {name: %[1]s}
spec:
  forProvider: {region: us-east-1, description: %[1]s, subnetIds: [subnet-0a, subnet-0b]}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: %[1]s}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, dbSubnetGroupNameRef: {name: %[1]s}}
  publishConnectionDetailsTo: {name: %[1]s}
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBInstance
metadata: {name: %[1]s}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, dbInstanceClass: db.r6g.large, dbClusterIdentifierRef: {name: %[1]s}}
`
