# PostgreSQL with a standby, a private address and no public one. It waits for
# the network's Connection. Its password is generated, and deleting it leaves a
# final backup.
apiVersion: database.gcp.crossplane.io/v1beta1
kind: CloudSQLInstance
metadata:
  name: orders
spec:
  forProvider:
    region: us-central1
    databaseVersion: POSTGRES_17
    settings:
      tier: db-custom-2-7680
      availabilityType: REGIONAL
      dataDiskSizeGb: 20 # It grows by itself from here.
      deletionProtectionEnabled: false # Set this to true once it holds data.
      ipConfiguration:
        privateNetworkRef:
          name: store
        sslMode: ENCRYPTED_ONLY
      backupConfiguration:
        enabled: true
        startTime: "03:00"
        pointInTimeRecoveryEnabled: true
      maintenanceWindow:
        day: 7
        hour: 4
      userLabels:
        team: store
  writeConnectionSecretToRef:
    namespace: default
    name: orders
