package kind

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// MarkPrefix starts the key of every tag that belongs to a mark.
const MarkPrefix = "trimtab.io/"

// FingerprintLength is the length of a Fingerprint. 35 bits keep a chance
// match among a few hundred entries below one in a million.
const FingerprintLength = 7

// maxTagValue is AWS's limit.
const maxTagValue = 256

// MaxConsent is the length of the longest Consent.Namespaces that a mark can hold.
const MaxConsent = maxTagValue

// MaxDeclared is how many entries a mark keeps: 20 of a resource's 50 tags.
// Only the object remembers the rest.
const MaxDeclared = 20 * (maxTagValue / FingerprintLength)

// MaxRevision is the length of the longest password revision.
const MaxRevision = 128

// maxPastRevisions is how many earlier revisions fit into one tag with the longest present one.
const maxPastRevisions = (maxTagValue - MaxRevision - 1) / FingerprintLength

const (
	tagInstallation = MarkPrefix + "installation"
	tagObject       = MarkPrefix + "object"
	tagSet          = MarkPrefix + "set"
	tagAllowed      = MarkPrefix + "allow-namespaces"
	tagHeir         = MarkPrefix + "hand-over-to"
	tagOnDelete     = MarkPrefix + "on-delete"
	tagPasswordID   = MarkPrefix + "password-id"
	tagRevision     = MarkPrefix + "password-revision"
	tagDeclared     = MarkPrefix + "declared"
	tagSending      = MarkPrefix + "sending-"
)

// whileNeeded is the value of tagOnDelete for Mark.Needed.
const whileNeeded = "keep-while-needed"

// snapshotEntry stands among the declared entries for Mark.Snapshot, which so
// takes no tag from the user. No Fingerprint has an 8.
const snapshotEntry = "8snapsh"

// Mark is what Trimtab writes on a resource: who owns it, and what a run with
// no stored state has to know. The zero Mark means unmarked.
type Mark struct {
	Owner
	// Set is the named set that the object was applied in.
	Set string
	// Consent is what the owner allows other namespaces.
	Consent Consent
	// Orphan says that pruning must leave the resource alone.
	Orphan bool
	// Needed adds that nobody chose so: a deletion left the resource for the backups that need it.
	Needed bool
	// Snapshot says that a deletion has to keep the data in a final snapshot.
	Snapshot bool
	// PasswordID is a random name for the password that the cloud holds.
	PasswordID string
	// Revision is the password revision that was last acted on.
	Revision string
	// PastRevisions holds the Fingerprints of those that were acted on before it, the oldest first.
	PastRevisions []string
	// Sends are the attempts to set a password that nobody has confirmed.
	Sends []Send
	// Done holds the Prints of the orders that were carried out, the oldest first. Attempts are the tasks of the others.
	Done     []string
	Attempts []Attempt
	// Declared holds the sorted Fingerprints of the list entries that the spec declared.
	Declared []string
}

// Send is one attempt to set a password. Each has a tag of its own, so that none overwrites another.
type Send struct {
	ID, PasswordID string
	// Began is zero once the attempt is known to have ended.
	Began time.Time
}

func (s Send) tagValue() string {
	if s.Began.IsZero() {
		return s.PasswordID
	}
	return s.PasswordID + " " + s.Began.UTC().Format(time.RFC3339)
}

// AtRevision returns the mark once a revision has been acted on.
func (m Mark) AtRevision(revision string) Mark {
	if m.Revision != "" && m.Revision != revision {
		past := slices.Concat(m.PastRevisions, []string{Fingerprint(m.Revision)})
		m.PastRevisions = past[max(0, len(past)-maxPastRevisions):]
	}
	m.Revision = revision
	return m
}

// LeftBehind reports whether a revision was acted on, and another one after it.
func (m Mark) LeftBehind(revision string) bool {
	return revision != m.Revision && slices.Contains(m.PastRevisions, Fingerprint(revision))
}

// PasswordIDs returns the ids of the passwords that the cloud may hold.
func (m Mark) PasswordIDs() (ids []string) {
	if m.PasswordID != "" {
		ids = append(ids, m.PasswordID)
	}
	for _, s := range m.Sends {
		ids = append(ids, s.PasswordID)
	}
	return ids
}

// Owner identifies an object in a way that survives the loss of all state.
type Owner struct {
	Installation string
	// Object is Kind/name, or Kind/namespace/name.
	Object string
}

// NewOwner returns an object's identity, shortened to fit a tag.
func NewOwner(installation, kind, namespace, name string) Owner {
	object := kind + "/" + name
	if namespace != "" {
		object = kind + "/" + namespace + "/" + name
	}
	if len(object) > maxTagValue {
		object = object[:maxTagValue-FingerprintLength-1] + "_" + Fingerprint(object)
	}
	return Owner{Installation: installation, Object: object}
}

// Split returns the parts of o.Object.
func (o Owner) Split() (kind, namespace, name string) {
	kind, name, _ = strings.Cut(o.Object, "/")
	if before, after, namespaced := strings.Cut(name, "/"); namespaced {
		return kind, before, after
	}
	return kind, "", name
}

func (o Owner) String() string { return o.Object + " of installation " + o.Installation }

// Marked reports whether the mark names an owner.
func (m Mark) Marked() bool { return m.Owner != Owner{} }

// Equal reports whether two marks say the same.
func (m Mark) Equal(o Mark) bool { return maps.Equal(m.Tags(), o.Tags()) }

// Tags encodes the mark as tags.
func (m Mark) Tags() map[string]string {
	tags := map[string]string{
		tagInstallation: m.Installation,
		tagObject:       m.Object,
		tagSet:          m.Set,
		tagAllowed:      m.Consent.Namespaces,
		tagHeir:         m.Consent.Heir,
		tagPasswordID:   m.PasswordID,
		tagRevision:     m.Revision,
		tagOrders:       strings.Join(m.Done, ""),
	}
	for _, a := range m.Attempts {
		a.addTo(tags)
	}
	if len(m.PastRevisions) > 0 {
		// In one tag they change together, and take no further tag from the user. No revision has a space.
		tags[tagRevision] += " " + strings.Join(m.PastRevisions, "")
	}
	if m.Orphan {
		tags[tagOnDelete] = "orphan"
	}
	if m.Needed {
		tags[tagOnDelete] = whileNeeded
	}
	for _, s := range m.Sends {
		tags[tagSending+s.ID] = s.tagValue()
	}
	n, entries := 0, m.Declared
	if m.Snapshot {
		entries = slices.Concat([]string{snapshotEntry}, entries)
	}
	for chunk := range slices.Chunk(entries[:min(len(entries), MaxDeclared)], maxTagValue/FingerprintLength) {
		tags[declaredTag(n)] = strings.Join(chunk, "")
		n++
	}
	maps.DeleteFunc(tags, func(_, value string) bool { return value == "" })
	return tags
}

// MarkFromTags decodes the mark among a resource's tags.
func MarkFromTags(tags map[string]string) Mark {
	m := Mark{
		Owner:      Owner{Installation: tags[tagInstallation], Object: tags[tagObject]},
		Set:        tags[tagSet],
		Consent:    Consent{Namespaces: tags[tagAllowed], Heir: tags[tagHeir]},
		Orphan:     tags[tagOnDelete] != "",
		Needed:     tags[tagOnDelete] == whileNeeded,
		PasswordID: tags[tagPasswordID],
		Done:       SplitFingerprints(tags[tagOrders]),
		Attempts:   attemptsIn(tags),
	}
	revision, past, _ := strings.Cut(tags[tagRevision], " ")
	m.Revision, m.PastRevisions = revision, SplitFingerprints(past)
	for key, value := range tags {
		if id, is := strings.CutPrefix(key, tagSending); is {
			password, at, _ := strings.Cut(value, " ")
			began, _ := time.Parse(time.RFC3339, at)
			m.Sends = append(m.Sends, Send{ID: id, PasswordID: password, Began: began})
		}
	}
	slices.SortFunc(m.Sends, func(a, b Send) int { return strings.Compare(a.ID, b.ID) })
	for n := 0; tags[declaredTag(n)] != ""; n++ {
		m.Declared = append(m.Declared, SplitFingerprints(tags[declaredTag(n)])...)
	}
	if m.Snapshot = len(m.Declared) > 0 && m.Declared[0] == snapshotEntry; m.Snapshot {
		m.Declared = m.Declared[1:]
	}
	return m
}

func declaredTag(n int) string {
	if n == 0 {
		return tagDeclared
	}
	return tagDeclared + "-" + strconv.Itoa(n+1)
}

// Fingerprint is a short hash that is legal in tags, labels and names. It is
// never taken of a secret.
func Fingerprint(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return strings.ToLower(base32.StdEncoding.EncodeToString(sum[:5])[:FingerprintLength])
}

// RandomID returns 60 random bits as text that is legal in tags, labels and names.
func RandomID() string { return strings.ToLower(rand.Text()[:12]) }

// SplitFingerprints undoes the joining of Fingerprints.
func SplitFingerprints(joined string) []string {
	var prints []string
	for chunk := range slices.Chunk([]byte(joined), FingerprintLength) {
		prints = append(prints, string(chunk))
	}
	return prints
}
