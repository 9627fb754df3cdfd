package gcp

import (
	"encoding/base32"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/trimtab-cloud/trimtab/internal/kind"
)

const (
	// markLabel starts the keys of the labels that hold a mark.
	markLabel = "trimtab-mark-"
	// markLead parts a description from the mark, in JSON, at its end.
	markLead = "trimtab.io/mark="

	maxLabelValue  = 63
	maxDescription = 2048
)

// labelText spells bytes in the few characters that a label's value may hold.
var labelText = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

func encodeMark(m kind.Mark) []byte {
	members := map[string]string{}
	for key, value := range m.Tags() {
		members[strings.TrimPrefix(key, kind.MarkPrefix)] = value
	}
	data, _ := json.Marshal(members) // Strings always encode.
	return data
}

func decodeMark(data []byte) (kind.Mark, bool) {
	var members map[string]string
	if json.Unmarshal(data, &members) != nil {
		return kind.Mark{}, false
	}
	tags := make(map[string]string, len(members))
	for key, value := range members {
		tags[kind.MarkPrefix+key] = value
	}
	return kind.MarkFromTags(tags), true
}

// MarkDescription appends a mark to a description, which is the only free text
// that an insert carries.
func MarkDescription(description *string, m kind.Mark) (string, error) {
	var text string
	if description != nil {
		text = *description
	}
	if !m.Marked() {
		return text, nil
	}
	if text != "" {
		text += " "
	}
	text += markLead + string(encodeMark(m))
	if over := len([]rune(text)) - maxDescription; over > 0 {
		return "", kind.Invalid.Errorf("description: shorten it by %d characters, to leave room for the ownership mark", over)
	}
	return text, nil
}

// SplitDescription undoes MarkDescription.
func SplitDescription(text string) (string, kind.Mark) {
	// JSON escapes quotes, so this cannot occur inside the mark.
	at := strings.LastIndex(text, markLead+`{"`)
	if at < 0 {
		return text, kind.Mark{}
	}
	m, ok := decodeMark([]byte(text[at+len(markLead):]))
	if !ok {
		return text, kind.Mark{}
	}
	return strings.TrimSuffix(text[:at], " "), m
}

// MarkLabels encodes a mark as labels.
func MarkLabels(m kind.Mark) map[string]string {
	labels := map[string]string{}
	for chunk := range slices.Chunk(labelText.AppendEncode(nil, encodeMark(m)), maxLabelValue) {
		labels[markLabel+strconv.Itoa(len(labels))] = string(chunk)
	}
	return labels
}

// SplitLabels returns the labels that are no part of a mark, and the mark that
// the rest hold. If they hold none, that is fallback.
func SplitLabels(labels map[string]string, fallback kind.Mark) (map[string]string, kind.Mark) {
	others := map[string]string{}
	for key, value := range labels {
		if !strings.HasPrefix(key, markLabel) {
			others[key] = value
		}
	}
	var text []byte
	for n := range len(labels) - len(others) {
		text = append(text, labels[markLabel+strconv.Itoa(n)]...)
	}
	if data, err := labelText.AppendDecode(nil, text); err == nil {
		if m, ok := decodeMark(data); ok {
			return others, m
		}
	}
	return others, fallback
}
