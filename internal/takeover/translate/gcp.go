package translate

import (
	"cmp"
	"path"
	"strings"
)

var gcpNetwork = shortKind{"compute.gcp", "Network"}

func gcpKinds() map[shortKind]*mapping {
	subnet, address, peering := shortKind{"compute.gcp", "Subnetwork"}, shortKind{"compute.gcp", "GlobalAddress"}, shortKind{"servicenetworking.gcp", "Connection"}
	return map[shortKind]*mapping{
		gcpNetwork: {to: gcpNetwork, id: inProject, parameters: network},
		subnet:     {to: subnet, id: inProject, needs: []string{"ipCidrRange", "network"}, parameters: subnetwork},
		address:    {to: address, id: inProject, parameters: globalAddress},
		peering:    {to: peering, needs: []string{"network", "service"}, parameters: connection},
		{"sql.gcp", "DatabaseInstance"}: {
			to: shortKind{"database.gcp", "CloudSQLInstance"}, id: inProject, needs: []string{"region", "settings"}, parameters: databaseInstance,
			password: "rootPasswordSecretRef",
			keys:     "attribute.root_password becomes password, and the keys that start with attribute.server_ca_cert go",
		},
	}
}

// inProject is byName for a resource that may name its project. Trimtab takes that from the
// config, so the two have to be seen to agree: in another project it would make a second resource.
func inProject(o *object) string {
	project := take(o.parameters, "project")
	if text(project) == "" {
		return byName(o)
	}
	switch ref, configured := configOf(o.spec), o.configuredProject(); configured {
	case project.Value:
	case "":
		o.fail(project, "spec.forProvider.project", "Trimtab takes the project from the config %s, which is not in the input: convert them together", ref.name)
	default:
		o.fail(project, "spec.forProvider.project", "Trimtab takes the project from the config, and %s has %s: name a config for %s in providerConfigRef", ref.name, configured, project.Value)
	}
	return byName(o)
}

// configuredProject returns the project of the object's config, be that upjet's or ours.
func (o *object) configuredProject() string {
	ref := configOf(o.spec)
	key, ours := objectKey{kind: shortKind{"gcp", "ProviderConfig"}, name: ref.name}, "gcp.crossplane.io"
	if o.key.namespaced {
		key.namespaced, key.kind.name, ours = true, ref.kind, "gcp.m.crossplane.io"
		if ref.kind != clusterConfig {
			key.namespace = o.key.namespace
		}
	}
	for _, key.kind.group = range []string{key.kind.group, ours} {
		if config := o.byName[key]; config != nil {
			return text(member(config.spec, "projectID"))
		}
	}
	return ""
}

func network(f fields) {
	if f.keep("description", "mtu", "autoCreateSubnetworks"); f.fresh {
		f.fallBack("autoCreateSubnetworks", newBool(true)) // Terraform's default
	}
	f.rename("routingMode", "routingConfig.routingMode")
	f.usual("networkFirewallPolicyEnforcementOrder", "AFTER_CLASSIC_FIREWALL")
	f.usual("bgpBestPathSelectionMode", "LEGACY")
}

func subnetwork(f fields) {
	f.keep("region", "description", "ipCidrRange", "privateIpGoogleAccess")
	f.ref("network", "network")
	f.each("secondaryIpRange", "secondaryIpRanges", func(f fields) { f.keep("rangeName", "ipCidrRange") })
	if isTrue(take(f.from, "sendSecondaryIpRangeIfEmpty")) {
		f.fallBack("secondaryIpRanges", newList())
	}
	f.usual("purpose", "PRIVATE", "PRIVATE_RFC_1918")
	f.usual("stackType", "IPV4_ONLY")
	f.usual("privateIpv6GoogleAccess", "DISABLE_GOOGLE_ACCESS")
	f.refuse("logConfig", "Trimtab only switches flow logs on: remove this, and set enableFlowLogs in the result")
}

func globalAddress(f fields) {
	f.keep("description", "address", "addressType", "ipVersion", "prefixLength", "purpose", "labels")
	f.ref("network", "network")
}

func connection(f fields) {
	service := text(take(f.from, "service"))
	if service != "" {
		set(f.to, "parent", newText("services/"+service))
	}
	if name := f.resolved("network", gcpNetwork); !f.fresh && name != "" {
		f.id = path.Base(name) + ":" + service
	}
	f.ref("network", "network")
	f.refAs("reservedPeeringRanges", "reservedPeeringRanges", "reservedPeeringRanges", "reservedPeeringRange")
	if strings.EqualFold(f.text("deletionPolicy"), "ABANDON") {
		f.drop("deletionPolicy")
		f.orphan()
	}
	f.refuse("updateOnCreationFail", "Trimtab adopts a connection by its external name: remove the field")
}

func databaseInstance(f fields) {
	f.keep("region", "databaseVersion", "instanceType", "masterInstanceName", "rootPasswordSecretRef")
	if member(f.to, "rootPasswordSecretRef") == nil && !f.fresh {
		set(f.to, "autogeneratePassword", newBool(false)) // Trimtab's default is to set one.
	}
	f.rename("encryptionKeyName", "diskEncryptionConfiguration.kmsKeyName")
	f.drop("replicaNames") // Each replica names its primary.
	f.usual("maintenanceVersion", f.observed("maintenanceVersion"))
	f.block("settings", "settings", func(settings fields) {
		instanceSettings(settings)
		settings.block("finalBackupConfig", "", func(backup fields) {
			if enabled := take(backup.from, "enabled"); enabled != nil {
				set(f.to, "skipFinalBackup", newBool(!isTrue(enabled)))
			}
			if days := take(backup.from, "retentionDays"); !isZero(days) {
				set(f.to, "finalBackupRetentionDays", days)
			}
		})
	})
	// Terraform's own guard is on by default. Trimtab has only Google's.
	guard := cmp.Or(take(f.from, "deletionProtection"), newBool(true))
	if isTrue(guard) && f.may("Delete") && !isTrue(member(f.to, "settings", "deletionProtectionEnabled")) {
		put(f.to, "settings.deletionProtectionEnabled", newBool(true))
		f.note(guard, f.path+".deletionProtection", "became settings.deletionProtectionEnabled, which Trimtab switches on in Google Cloud")
	}
}

func instanceSettings(f fields) {
	f.keep("tier", "edition", "activationPolicy", "availabilityType", "deletionProtectionEnabled", "pricingPlan", "userLabels")
	f.rename("diskSize", "dataDiskSizeGb")
	f.rename("diskType", "dataDiskType")
	f.rename("diskAutoresize", "storageAutoResize")
	f.rename("diskAutoresizeLimit", "storageAutoResizeLimit")
	f.usual("connectorEnforcement", "NOT_REQUIRED")
	f.drop("version") // Google counts the changes in it.
	f.each("databaseFlags", "databaseFlags", func(f fields) { f.keep("name", "value") })
	f.block("backupConfiguration", "backupConfiguration", func(f fields) {
		f.keep("enabled", "binaryLogEnabled", "pointInTimeRecoveryEnabled", "location", "startTime")
		f.usual("transactionLogRetentionDays", "7")
		f.block("backupRetentionSettings", "backupRetentionSettings", func(f fields) { f.keep("retainedBackups", "retentionUnit") })
	})
	f.block("ipConfiguration", "ipConfiguration", func(f fields) {
		f.keep("ipv4Enabled", "allocatedIpRange", "requireSsl", "sslMode")
		f.ref("privateNetwork", "privateNetwork")
		f.usual("serverCaMode", "GOOGLE_MANAGED_INTERNAL_CA")
		f.each("authorizedNetworks", "authorizedNetworks", func(f fields) { f.keep("name", "value", "expirationTime") })
	})
	f.block("locationPreference", "locationPreference", func(f fields) { f.keep("zone", "secondaryZone") })
	f.block("maintenanceWindow", "maintenanceWindow", func(f fields) { f.keep("day", "hour", "updateTrack") })
}
