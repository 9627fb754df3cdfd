package e2e

func auroraFixtures() []fixture {
	return []fixture{{Kind: "DBCluster", CreateCall: "CreateDBCluster", Fixed: "engine: aurora-mysql", Count: func(e *env) int { return len(e.Cloud.RDS.Clusters()) }, Edits: []edit{{To: "backupRetentionPeriod: 9"}, {To: "tags: [{key: a, value: c}]"}}, Manifest: `
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata: {name: orders}
spec:
  forProvider: {region: us-east-1, engine: aurora-postgresql, masterUsername: app, autogeneratePassword: true, backupRetentionPeriod: 7, applyImmediately: true, skipFinalSnapshot: true, tags: [{key: a, value: b}]}
  writeConnectionSecretToRef: {namespace: default, name: orders}
`}}
}
