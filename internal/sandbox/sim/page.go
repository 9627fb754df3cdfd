package sim

import (
	"encoding/base64"
	"errors"
	"sort"
	"strings"
)

// ErrBadToken is returned for a page token that the sandbox did not issue.
var ErrBadToken = errors.New("invalid page token")

const tokenPrefix = "after:"

// Page cuts one page of at most size items from a list that is sorted by key,
// and applies the list faults. A token names the last key given out, so items
// that come and go between pages do not shift the others.
func Page[T any](r *Request, items []T, key func(T) string, token string, size int) (page []T, next string, err error) {
	if token == "" && r.emptyFirstPage {
		return nil, pageToken(""), nil
	}
	if token != "" {
		text, err := base64.RawURLEncoding.DecodeString(token)
		after, ok := strings.CutPrefix(string(text), tokenPrefix)
		if err != nil || !ok {
			return nil, "", ErrBadToken
		}
		items = items[sort.Search(len(items), func(i int) bool { return key(items[i]) > after }):]
	}
	page = items[:min(size, len(items))]
	if r.truncate {
		return page[:len(page)/2], "", nil
	}
	if len(page) > 0 && len(page) < len(items) {
		next = pageToken(key(page[len(page)-1]))
	}
	return page, next, nil
}

func pageToken(after string) string {
	return base64.RawURLEncoding.EncodeToString([]byte(tokenPrefix + after))
}
