package translate

import (
	"cmp"
	"encoding/json"
	"path"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"
)

var (
	iamRole   = shortKind{"iam.aws", "Role"}
	iamUser   = shortKind{"iam.aws", "User"}
	iamPolicy = shortKind{"iam.aws", "Policy"}
)

func iamKinds() map[shortKind]*mapping {
	kinds := map[shortKind]*mapping{
		iamRole:                             {id: byName, needs: []string{"assumeRolePolicy"}, parameters: role},
		iamUser:                             {id: byName, parameters: user},
		iamPolicy:                           {id: policyARN, needs: []string{"policy"}, parameters: policy},
		{"iam.aws", "RolePolicy"}:           {id: byName, needs: []string{"role", "policy"}, declare: declareInline, parameters: rolePolicy},
		{"iam.aws", "RolePolicyAttachment"}: {needs: []string{"role", "policyArn"}, declare: declareAttached, parameters: attachment("role", iamRole)},
		{"iam.aws", "UserPolicyAttachment"}: {needs: []string{"user", "policyArn"}, parameters: attachment("user", iamUser)},
		{"iam.aws", "AccessKey"}: {
			id: chosen(""), needs: []string{"user"}, parameters: accessKey,
			keys: "attribute.secret becomes password, and attribute.ses_smtp_password_v4 goes",
		},
	}
	for kind, m := range kinds {
		m.to = kind
	}
	return kinds
}

// policyOfRole is an inline policy by its name, or an attached one by its ARN.
type policyOfRole struct {
	config                  configRef
	namespace, role, policy string
}

func (o *object) policyOf(role, policy string) policyOfRole {
	p := policyOfRole{config: configOf(o.spec), role: strings.ToLower(role), policy: strings.ToLower(policy)}
	if p.config.kind != clusterConfig {
		p.namespace = o.key.namespace
	}
	return p
}

func declareInline(f fields) { f.rolePolicies[f.policyOf(f.resolved("role", iamRole), f.id)] = true }

func declareAttached(f fields) {
	if arn := f.resolved("policyArn", iamPolicy); arn != "" {
		f.rolePolicies[f.policyOf(f.resolved("role", iamRole), arn)] = true
	}
}

// role makes an object of each policy that has none. Late initialisation lists the others too.
func role(f fields) {
	f.rename("assumeRolePolicy", "assumeRolePolicyDocument")
	f.keep("description", "maxSessionDuration", "path", "permissionsBoundary")
	f.refuse("forceDetachPolicies", "Trimtab detaches no policy that it does not manage: remove the field")
	f.tags()

	f.each("inlinePolicy", "", func(f fields) {
		if name := text(take(f.from, "name")); f.rolePolicies[f.policyOf(f.id, name)] {
			f.drop("policy")
		} else if name != "" {
			policyDocument(f)
			put(f.to, "roleNameRef.name", newText(f.key.name))
			f.split("RolePolicy", f.key.name+"-"+objectName(name), name, f.to)
		}
	})
	if f.has("managedPolicyArns") {
		f.drop("managedPolicyArnsRefs", "managedPolicyArnsSelector")
	}
	for _, pointer := range []string{"managedPolicyArnsRefs", "managedPolicyArnsSelector"} {
		f.refuse(pointer, "give managedPolicyArns itself, or a RolePolicyAttachment for each policy")
	}
	for _, arn := range f.list("managedPolicyArns") {
		if f.rolePolicies[f.policyOf(f.id, arn.Value)] {
			continue
		}
		parameters, id := newMapping(), ""
		set(parameters, "policyArn", arn)
		put(parameters, "roleNameRef.name", newText(f.key.name))
		if !f.fresh {
			id = f.id + "/" + arn.Value
		}
		f.split("RolePolicyAttachment", f.key.name+"-"+objectName(path.Base(arn.Value)), id, parameters)
	}
}

var notInName = regexp.MustCompile(`[^a-z0-9]+`)

func objectName(s string) string {
	return cmp.Or(strings.Trim(notInName.ReplaceAllString(strings.ToLower(s), "-"), "-"), "policy")
}

func user(f fields) {
	f.keep("path", "permissionsBoundary")
	f.refuse("forceDestroy", "Trimtab deletes no key or policy that it does not manage: remove the field")
	f.tags()
}

func policyARN(o *object) string {
	return o.requireID("ARN", "arn:", o.annotated, o.observed("arn"), o.observed("id"))
}

func policy(f fields) {
	set(f.to, "name", newText(path.Base(cmp.Or(f.id, byName(f.object)))))
	f.keep("description", "path")
	f.rename("policy", "document")
	f.drop("delayAfterPolicyCreationInMs") // Trimtab waits for IAM by itself.
	f.tags()
}

func rolePolicy(f fields) {
	f.ref("role", "roleName")
	policyDocument(f)
}

// policyDocument turns JSON text into the structure that an inline policy has.
func policyDocument(f fields) {
	source := take(f.from, "policy")
	if source == nil {
		return
	}
	var parsed yaml.Node
	// Compact JSON is YAML, which tabs between its tokens are not.
	compact, err := json.Marshal(json.RawMessage(source.Value))
	if err != nil || yaml.Unmarshal([]byte(strings.ReplaceAll(string(compact), `\/`, "/")), &parsed) != nil || !isMapping(parsed.Content[0]) {
		f.fail(source, f.path+".policy", "expected a policy in JSON: correct it")
		return
	}
	document := clone(parsed.Content[0])
	document.Line = source.Line
	quoteNumbers(document)
	set(f.to, "document", document)
}

// quoteNumbers changes no meaning: IAM reads a number as its text.
func quoteNumbers(n *yaml.Node) {
	if n.Tag == "!!int" || n.Tag == "!!float" {
		*n = *newText(n.Value)
	}
	for _, child := range n.Content {
		quoteNumbers(child)
	}
}

func attachment(holder string, kind shortKind) func(fields) {
	return func(f fields) {
		// upjet's external name is made up, and ours is made of the two ends.
		if name, arn := f.resolved(holder, kind), f.resolved("policyArn", iamPolicy); !f.fresh && name != "" && arn != "" {
			f.id = name + "/" + arn
		}
		f.ref(holder, holder+"Name")
		f.ref("policyArn", "policyArn")
	}
}

func accessKey(f fields) {
	f.ref("user", "userName")
	f.rename("status", "accessKeyStatus")
	f.refuse("pgpKey", "Trimtab publishes the secret key as it is: remove the field")
	if !f.fresh {
		f.note(nil, "", "AWS never shows a secret key again, so Trimtab cannot publish this one: copy the old connection Secret before you delete the old object")
	}
}
