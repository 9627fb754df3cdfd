package sim

import (
	"strings"
	"time"
)

// DefaultAccount owns every access key that the sandbox did not issue.
const DefaultAccount = "123456789012"

// Caller is who made an AWS call, and where. A Google call sets AccessKey
// alone, to its bearer token.
type Caller struct {
	Account   string
	Region    string
	AccessKey string
	// ARN names the principal: the account's root, a user or an assumed role.
	ARN string
}

// Scope names the caller's account and region, for the tables of regional services.
func (c Caller) Scope() string { return c.Account + "/" + c.Region }

// Partition is the second part of the ARNs in the caller's region.
func (c Caller) Partition() string {
	switch {
	case strings.HasPrefix(c.Region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(c.Region, "us-gov-"):
		return "aws-us-gov"
	}
	return "aws"
}

// RegionalARN names a resource in the caller's account and region.
func (c Caller) RegionalARN(service, resource string) string {
	return "arn:" + c.Partition() + ":" + service + ":" + c.Region + ":" + c.Account + ":" + resource
}

// GlobalARN names a resource in the caller's account that has no region.
func (c Caller) GlobalARN(service, resource string) string {
	return "arn:" + c.Partition() + ":" + service + "::" + c.Account + ":" + resource
}

// Credentials are an access key that the sandbox issued.
type Credentials struct {
	AccessKeyID     string
	SecretAccessKey string
	SessionToken    string
	Account         string
	// ARN is the principal's. Empty means the account's root.
	ARN    string
	UserID string
	// RoleARN is set for the credentials of an assumed role.
	RoleARN   string
	NotBefore time.Time
	Expires   time.Time
	// LastUsed is brought up to date at most once an hour.
	LastUsed time.Time
	// Disabled marks an inactive or deleted key. A deleted key is remembered,
	// since an unknown one would lead to the default account.
	Disabled bool
}

// Keys is the table of issued credentials, by access key id in the empty scope.
func (w *World) Keys() *Table[Credentials] { return w.credentials }

// Issue gives c a new key pair and stores it. Call it inside Do or Run.
func (w *World) Issue(c Credentials) Credentials {
	c.AccessKeyID, c.SecretAccessKey = "AKIA"+RandomID(16), RandomID(20)+RandomID(20)
	if !c.Expires.IsZero() {
		c.AccessKeyID, c.SessionToken = "ASIA"+RandomID(16), RandomID(26)+RandomID(26)
	}
	w.credentials.Put("", c.AccessKeyID, &c)
	return c
}

// Mint returns new credentials for the root of any account.
func (w *World) Mint(account string) (c Credentials, err error) {
	err = w.Do(func() { c = w.Issue(Credentials{Account: account}) })
	return c, err
}
