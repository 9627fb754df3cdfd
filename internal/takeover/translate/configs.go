package translate

func configKinds() map[shortKind]*mapping {
	kinds := map[shortKind]*mapping{}
	for cloud, spec := range map[string]func(fields){"aws": awsConfig, "gcp": gcpConfig} {
		for _, name := range []string{"ProviderConfig", clusterConfig} {
			kinds[shortKind{cloud, name}] = &mapping{to: shortKind{cloud, name}, spec: spec}
		}
	}
	return kinds
}

// credentials moves a source under our name for it, with the one field that the source reads.
func credentials(f fields, ourNames map[string]string) {
	if f.text("source") == "Upbound" {
		f.refuse("source", "only Upbound's own control planes have this identity: choose another source")
		f.drop("upbound")
	}
	if source := member(f.from, "source"); ourNames[text(source)] != "" {
		source.Value = ourNames[source.Value]
	}
	read := map[string]string{"Secret": "secretRef", "Environment": "env", "Filesystem": "fs"}[f.text("source")]
	f.keep("source", read)
	f.drop("secretRef", "env", "fs")
}

func awsConfig(spec fields) {
	spec.block("credentials", "credentials", func(f fields) {
		if identity := take(f.from, "webIdentity"); f.text("source") == "WebIdentity" {
			set(spec.to, "assumeRoleWithWebIdentity", identity)
		}
		credentials(f, map[string]string{"IRSA": "InjectedIdentity", "PodIdentity": "InjectedIdentity", "WebIdentity": "None"})
	})
	spec.keep("assumeRoleChain")
	spec.block("endpoint", "endpoint", func(f fields) {
		f.keep("url", "hostnameImmutable", "partitionId", "signingMethod", "signingName", "signingRegion", "source")
		f.refuse("services", "Trimtab sends the calls of all services to the endpoint: remove the list if that is right")
	})
	// These steer Terraform's own client.
	spec.drop("s3_use_path_style", "skip_credentials_validation", "skip_metadata_api_check", "skip_region_validation", "skip_requesting_account_id")
	spec.refuse("reconciliationPolicy", "Trimtab paces its own retries: remove the field")
}

func gcpConfig(spec fields) {
	spec.keep("projectID")
	spec.block("credentials", "credentials", func(f fields) {
		if account := take(f.from, "impersonateServiceAccount"); f.text("source") == "ImpersonateServiceAccount" {
			set(spec.to, "impersonateServiceAccount", account)
		}
		credentials(f, map[string]string{"AccessToken": "Secret", "ImpersonateServiceAccount": "InjectedIdentity"})
	})
	spec.refuse("reconciliationPolicy", "Trimtab paces its own retries: remove the field")
	for _, name := range []string{"billingProject", "userProjectOverride"} {
		spec.refuse(name, "Trimtab takes the quota project from the credentials: remove the field")
	}
}
