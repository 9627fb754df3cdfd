version: "2"

run:
  build-tags: [interop]

linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, nilerr, noctx, revive, unconvert, unparam]
  settings:
    # Imports point down the list in docs/architecture.md.
    depguard:
      rules:
        kind:
          list-mode: lax
          files: ["**/internal/kind/**", "**/internal/charset/**", "!$test"]
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        schema:
          list-mode: lax
          files: ["**/internal/schema/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        decide:
          list-mode: lax
          files: ["**/internal/decide/**", "**/internal/credential/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        budget:
          list-mode: lax
          files: ["**/internal/budget/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        observe:
          list-mode: lax
          files: ["**/internal/observe/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        aws:
          list-mode: lax
          files: ["**/internal/providers/aws/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/observe
            - github.com/trimtab-cloud/trimtab/internal/providers/aws
            - github.com/trimtab-cloud/trimtab/internal/charset
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
            - {pkg: k8s.io/client-go, desc: kinds use no Kubernetes client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: kinds use no Kubernetes client}
        gcp:
          list-mode: lax
          files: ["**/internal/providers/gcp/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/providers/gcp
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
            - {pkg: k8s.io/client-go, desc: kinds use no Kubernetes client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: kinds use no Kubernetes client}
        sql:
          list-mode: lax
          files: ["**/internal/providers/sql/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/providers/sql
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
            - {pkg: k8s.io/client-go, desc: kinds use no Kubernetes client}
            - {pkg: sigs.k8s.io/controller-runtime, desc: kinds use no Kubernetes client}
        binding:
          list-mode: lax
          files: ["**/internal/binding/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/charset
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        takeover:
          list-mode: lax
          files: ["**/internal/takeover/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/charset
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/decide
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        publish:
          list-mode: lax
          files: ["**/internal/publish/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/observe
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/takeover
            - github.com/trimtab-cloud/trimtab/internal/credential
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        engine:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/publish
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/observe
            - github.com/trimtab-cloud/trimtab/internal/takeover
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/credential
            - github.com/trimtab-cloud/trimtab/internal/decide
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        catalog:
          list-mode: lax
          files: ["**/internal/catalog/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/engine
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/publish
            - github.com/trimtab-cloud/trimtab/internal/providers/
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        sandbox:
          list-mode: lax
          files: ["**/internal/sandbox/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/sandbox
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        embedded:
          list-mode: lax
          files: ["**/internal/embedded/**", "**/internal/state/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/embedded/etcdapi
            - github.com/trimtab-cloud/trimtab/internal/state
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        graph:
          list-mode: lax
          files: ["**/internal/graph/**", "**/internal/preview/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/catalog
            - github.com/trimtab-cloud/trimtab/internal/engine
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/takeover
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        controller:
          list-mode: lax
          files: ["**/internal/controller/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/controller
            - github.com/trimtab-cloud/trimtab/internal/graph
            - github.com/trimtab-cloud/trimtab/internal/catalog
            - github.com/trimtab-cloud/trimtab/internal/engine
            - github.com/trimtab-cloud/trimtab/internal/publish
            - github.com/trimtab-cloud/trimtab/internal/takeover
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/decide
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        files:
          list-mode: lax
          files: ["**/internal/manifest/**", "**/internal/importer/**", "**/internal/kustomize/**", "**/internal/jsonschema/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/kustomize
            - github.com/trimtab-cloud/trimtab/internal/manifest
            - github.com/trimtab-cloud/trimtab/internal/preview
            - github.com/trimtab-cloud/trimtab/internal/graph
            - github.com/trimtab-cloud/trimtab/internal/charset
            - github.com/trimtab-cloud/trimtab/internal/catalog
            - github.com/trimtab-cloud/trimtab/internal/engine
            - github.com/trimtab-cloud/trimtab/internal/publish
            - github.com/trimtab-cloud/trimtab/internal/takeover
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/decide
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        permissions:
          list-mode: lax
          files: ["**/internal/permissions/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/observe
            - github.com/trimtab-cloud/trimtab/internal/manifest
            - github.com/trimtab-cloud/trimtab/internal/graph
            - github.com/trimtab-cloud/trimtab/internal/catalog
            - github.com/trimtab-cloud/trimtab/internal/engine
            - github.com/trimtab-cloud/trimtab/internal/publish
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        plan:
          list-mode: lax
          files: ["**/internal/plan/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/manifest
            - github.com/trimtab-cloud/trimtab/internal/importer
            - github.com/trimtab-cloud/trimtab/internal/preview
            - github.com/trimtab-cloud/trimtab/internal/graph
            - github.com/trimtab-cloud/trimtab/internal/catalog
            - github.com/trimtab-cloud/trimtab/internal/engine
            - github.com/trimtab-cloud/trimtab/internal/publish
            - github.com/trimtab-cloud/trimtab/internal/takeover
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/decide
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        apply:
          list-mode: lax
          files: ["**/internal/apply/**", "!$test"]
          allow:
            - github.com/trimtab-cloud/trimtab/internal/plan
            - github.com/trimtab-cloud/trimtab/internal/graph
            - github.com/trimtab-cloud/trimtab/internal/catalog
            - github.com/trimtab-cloud/trimtab/internal/engine
            - github.com/trimtab-cloud/trimtab/internal/publish
            - github.com/trimtab-cloud/trimtab/internal/takeover
            - github.com/trimtab-cloud/trimtab/internal/binding
            - github.com/trimtab-cloud/trimtab/internal/budget
            - github.com/trimtab-cloud/trimtab/internal/decide
            - github.com/trimtab-cloud/trimtab/internal/schema
            - github.com/trimtab-cloud/trimtab/internal/kind
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/, desc: imports point down}
        provider:
          list-mode: lax
          files: ["**/cmd/provider/**", "**/internal/provider/**", "!$test"]
          deny:
            - {pkg: github.com/trimtab-cloud/trimtab/internal/cli, desc: only the command line starts a plane or a sandbox}
            - {pkg: github.com/trimtab-cloud/trimtab/internal/embedded, desc: only the command line starts a plane or a sandbox}
            - {pkg: github.com/trimtab-cloud/trimtab/internal/sandbox, desc: only the command line starts a plane or a sandbox}
  exclusions:
    presets: [std-error-handling]
    rules:
      # Crossplane deprecates the cluster-scoped kinds, which existing manifests use.
      - linters: [staticcheck]
        text: 'SA1019: (resource\.LegacyManaged|managed\.NewLegacyManagementPoliciesResolver) '

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
