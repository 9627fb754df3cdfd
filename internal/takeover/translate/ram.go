package translate

import "go.yaml.in/yaml/v3"

var resourceShare = shortKind{"ram.aws", "ResourceShare"}

func ramKinds() map[shortKind]*mapping {
	accepter := shortKind{"ram.aws", "ResourceShareAccepter"}
	association := func(field, list string) *mapping {
		return &mapping{to: resourceShare, host: &host{kind: resourceShare, field: "resourceShareArn", list: list, entry: func(f fields) *yaml.Node {
			if !f.has(field) && !f.has(field+"Ref") && !f.has(field+"Selector") {
				f.fail(f.from, f.path+"."+field, "is required: add it")
			}
			f.value(field, field, shortKind{})
			return member(f.to, field)
		}}}
	}
	return map[shortKind]*mapping{
		resourceShare: {
			to: resourceShare, id: chosen("arn:"), needs: []string{"name"}, parameters: share,
			check: func(o *object) {
				o.noteExact("principals")
				o.noteExact("resourceARNs")
			},
		},
		{"ram.aws", "PrincipalAssociation"}: association("principal", "principals"),
		{"ram.aws", "ResourceAssociation"}:  association("resourceArn", "resourceARNs"),
		accepter: {to: accepter, needs: []string{"shareArn"}, parameters: func(f fields) {
			if !f.fresh {
				f.id = f.resolved("shareArn", resourceShare)
			}
			f.keep("region")
			f.ref("shareArn", "resourceShareARN")
		}},
	}
}

func share(f fields) {
	f.keep("region", "name", "allowExternalPrincipals")
	f.rename("permissionArns", "permissionARNs")
	f.tags()
}
