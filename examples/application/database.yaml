# Migrations sign in as the role that owns the database and its schema.
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: Role
metadata:
  name: migrator
spec:
  providerConfigRef: {name: shop}
  forProvider:
    privileges: {login: true}
    database: shop
  writeConnectionSecretToRef: {namespace: shop, name: migrator}
---
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: Database
metadata:
  name: shop
spec:
  providerConfigRef: {name: shop}
  forProvider:
    ownerRef: {name: migrator}
---
apiVersion: postgresql.sql.crossplane.io/v1alpha1
kind: Schema
metadata:
  name: orders
spec:
  providerConfigRef: {name: shop}
  forProvider:
    databaseRef: {name: shop}
    roleRef: {name: migrator}
