package sandbox_test

import (
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/iam"
	"github.com/aws/aws-sdk-go-v2/service/rds"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/trimtab-cloud/trimtab/internal/sandbox"
)

func TestReadsOfWhatTheSandboxCannotMakeNeedTheirParent(t *testing.T) {
	f, ctx, name := start(t, sandbox.Options{}), t.Context(), new("app")
	api, store := iam.NewFromConfig(f.config), secretsmanager.NewFromConfig(f.config)
	attributes := &rds.DescribeDBClusterSnapshotAttributesInput{DBClusterSnapshotIdentifier: name}
	outcomes := func() []string {
		return []string{
			code(api.ListRolePolicies(ctx, &iam.ListRolePoliciesInput{RoleName: name})),
			code(api.ListInstanceProfilesForRole(ctx, &iam.ListInstanceProfilesForRoleInput{RoleName: name})),
			code(api.ListGroupsForUser(ctx, &iam.ListGroupsForUserInput{UserName: name})),
			code(store.GetResourcePolicy(ctx, &secretsmanager.GetResourcePolicyInput{SecretId: name})),
			code(f.db.DescribeDBClusterSnapshotAttributes(ctx, attributes)),
		}
	}
	equal(t, "with no parent", outcomes(), []string{"NoSuchEntity", "NoSuchEntity", "NoSuchEntity", "ResourceNotFoundException", "DBClusterSnapshotNotFoundFault"})

	trust := `{"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "rds.amazonaws.com"}}]}`
	must(api.CreateRole(ctx, &iam.CreateRoleInput{RoleName: name, AssumeRolePolicyDocument: &trust}))
	must(api.CreateUser(ctx, &iam.CreateUserInput{UserName: name}))
	must(store.CreateSecret(ctx, &secretsmanager.CreateSecretInput{Name: name}))
	f.create("db")
	must(f.db.CreateDBClusterSnapshot(ctx, &rds.CreateDBClusterSnapshotInput{DBClusterIdentifier: new("db"), DBClusterSnapshotIdentifier: name}))
	equal(t, "with one", outcomes(), make([]string, 5))

	restore := must(f.db.DescribeDBClusterSnapshotAttributes(ctx, attributes)).DBClusterSnapshotAttributesResult.DBClusterSnapshotAttributes[0]
	equal(t, "the attribute", *restore.AttributeName, "restore")
	equal(t, "the accounts that may restore", len(restore.AttributeValues), 0)
	equal(t, "too long a page", code(api.ListRolePolicies(ctx, &iam.ListRolePoliciesInput{RoleName: name, MaxItems: new(int32(1001))})), "ValidationError")
}
