# A cluster whose generated password is in Vault and nowhere else. To try it:
#   export VAULT_ADDR=http://127.0.0.1:8200 VAULT_TOKEN=trial
#   vault server -dev -dev-no-store-token -dev-root-token-id=trial &
#   trimtab apply --sandbox -f examples/vault
#   vault kv get secret/shop/invoices
apiVersion: aws.crossplane.io/v1alpha1
kind: StoreConfig
metadata:
  name: vault
spec:
  type: Vault
  defaultScope: shop
  vault:
    server: http://127.0.0.1:8200
    mountPath: secret/
    auth:
      method: Token
      token:
        source: Environment
        env:
          name: VAULT_TOKEN
---
apiVersion: rds.aws.crossplane.io/v1alpha1
kind: DBCluster
metadata:
  name: invoices
spec:
  forProvider:
    region: us-east-1
    engine: aurora-postgresql
    masterUsername: invoices_admin
    autogeneratePassword: true
    # Fit for a trial. Without it, deleting the cluster leaves a final snapshot.
    skipFinalSnapshot: true
  publishConnectionDetailsTo:
    name: invoices
    configRef:
      name: vault
