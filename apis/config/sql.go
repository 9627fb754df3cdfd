package config

import "github.com/trimtab-cloud/trimtab/apis/common"

// Login says where a database server's address and administrator are found.
type Login struct {
	// ConnectionSecretRef names a Secret with the keys endpoint, port, username and password.
	// Only a config that a database publishes can do without it.
	// +optional
	ConnectionSecretRef *SecretName `json:"connectionSecretRef,omitempty"`

	// SecretKeyMapping names other keys of that Secret.
	// +optional
	SecretKeyMapping *KeyMapping `json:"secretKeyMapping,omitempty"`
}

// SecretName names a whole Secret.
type SecretName struct {
	// Name of the Secret.
	// +kubebuilder:validation:MinLength=1
	Name string `json:"name"`

	// Namespace of the Secret. A namespaced config reaches only its own.
	// +optional
	Namespace string `json:"namespace,omitempty"`
}

// KeyMapping gives the keys of a connection Secret other names.
type KeyMapping struct {
	// Endpoint is the key of the host.
	// +optional
	Endpoint string `json:"endpoint,omitempty"`
	// Port is the key of the port.
	// +optional
	Port string `json:"port,omitempty"`
	// Username is the key of the administrator's name.
	// +optional
	Username string `json:"username,omitempty"`
	// Password is the key of the administrator's password.
	// +optional
	Password string `json:"password,omitempty"`
}

// TLS holds the certificates of a connection to a database server.
//
// +kubebuilder:validation:XValidation:rule="has(self.clientCert) == has(self.clientKey)",message="clientCert and clientKey go together: set both or neither"
type TLS struct {
	// CACert holds the authorities to trust, in PEM. By default those are the system's, RDS's
	// for a host of RDS, and the one in a Cloud SQL instance's connection Secret.
	// +optional
	CACert *PEM `json:"caCert,omitempty"`

	// ClientCert is a certificate to show to the server.
	// +optional
	ClientCert *PEM `json:"clientCert,omitempty"`

	// ClientKey is that certificate's key.
	// +optional
	ClientKey *PEM `json:"clientKey,omitempty"`
}

// PEM is a certificate or a key.
type PEM struct {
	// SecretRef is the key of a Secret that holds it.
	SecretRef common.SecretKeySelector `json:"secretRef"`
}

// LoginSecrets returns the Secrets that a database server's config reads. tls may be nil.
func LoginSecrets(l Login, tls *TLS) (secrets []common.SecretKeySelector) {
	if ref := l.ConnectionSecretRef; ref != nil {
		secrets = append(secrets, common.SecretKeySelector{Namespace: ref.Namespace, Name: ref.Name})
	}
	if tls == nil {
		return secrets
	}
	for _, pem := range []*PEM{tls.CACert, tls.ClientCert, tls.ClientKey} {
		if pem != nil {
			secrets = append(secrets, pem.SecretRef)
		}
	}
	return secrets
}
