# The application reads and writes rows, and nothing more. It gets a new password every 30 days.
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: Role
metadata:
  name: app
spec:
  providerConfigRef: {name: shop}
  forProvider:
    privileges: {login: true, createDb: false, createRole: false}
    rotation: {every: 720h, gracePeriod: 1h}
    database: shop
  writeConnectionSecretToRef: {namespace: shop, name: app}
---
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: Grant
metadata:
  name: app-connects
spec:
  providerConfigRef: {name: shop}
  forProvider:
    roleRef: {name: app}
    databaseRef: {name: shop}
    privileges: [CONNECT]
    revokePublicOnDb: true
---
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: Grant
metadata:
  name: app-uses-orders
spec:
  providerConfigRef: {name: shop}
  forProvider:
    roleRef: {name: app}
    databaseRef: {name: shop}
    schemaRef: {name: orders}
    privileges: [USAGE]
---
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: Grant
metadata:
  name: app-tables
spec:
  providerConfigRef: {name: shop}
  forProvider:
    roleRef: {name: app}
    databaseRef: {name: shop}
    schemaRef: {name: orders}
    tables: ["*"]
    privileges: [SELECT, INSERT, UPDATE]
---
# A table that a migration makes is usable at once, and not only after the next apply.
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: DefaultPrivileges
metadata:
  name: app-new-tables
spec:
  providerConfigRef: {name: shop}
  forProvider:
    roleRef: {name: app}
    targetRoleRef: {name: migrator}
    databaseRef: {name: shop}
    schemaRef: {name: orders}
    objectType: table
    privileges: [SELECT, INSERT, UPDATE]
---
# An insert into a serial column draws on a sequence.
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: Grant
metadata:
  name: app-sequences
spec:
  providerConfigRef: {name: shop}
  forProvider:
    roleRef: {name: app}
    databaseRef: {name: shop}
    schemaRef: {name: orders}
    sequences: ["*"]
    privileges: [USAGE]
---
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: DefaultPrivileges
metadata:
  name: app-new-sequences
spec:
  providerConfigRef: {name: shop}
  forProvider:
    roleRef: {name: app}
    targetRoleRef: {name: migrator}
    databaseRef: {name: shop}
    schemaRef: {name: orders}
    objectType: sequence
    privileges: [USAGE]
