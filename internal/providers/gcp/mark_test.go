package gcp_test

import (
	"maps"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/trimtab-cloud/trimtab/internal/kind"
	"github.com/trimtab-cloud/trimtab/internal/providers/gcp"
)

func TestMarkRoundTrips(t *testing.T) {
	const userLabels, allLabels = 40, 64
	small := kind.Mark{Owner: kind.NewOwner("prod", "GlobalAddress", "", "a.b")}
	largest := kind.Mark{
		Owner:  kind.NewOwner(strings.Repeat("I", 63), "GlobalAddress", "team", strings.Repeat("n", 253)),
		Set:    strings.Repeat("S", 63),
		Orphan: true,
	}
	for i := range userLabels {
		largest.Declared = append(largest.Declared, kind.Fingerprint(strconv.Itoa(i)))
	}
	awkward := kind.Mark{Owner: kind.Owner{Installation: `trimtab.io/mark={"é`, Object: "x"}}
	legal := regexp.MustCompile(`^[-_a-z0-9]{1,63}$`)

	for _, m := range []kind.Mark{small, largest, awkward} {
		for _, text := range []string{"", "plain", " spaces ", "two\nlines", must(gcp.MarkDescription(new("copied"), small))} {
			got, mark := gcp.SplitDescription(must(gcp.MarkDescription(&text, m)))
			if got != text || !mark.Equal(m) {
				t.Errorf("description %q with %v came back as %q with %v", text, m, got, mark)
			}
		}
		labels := gcp.MarkLabels(m)
		for key, value := range labels {
			if !legal.MatchString(key) || !legal.MatchString(value) || len(labels)+userLabels > allLabels {
				t.Fatalf("Google would refuse the %d labels %v", len(labels), labels)
			}
		}
		labels["team"] = "shop"
		if others, mark := gcp.SplitLabels(labels, kind.Mark{}); !mark.Equal(m) || !maps.Equal(others, map[string]string{"team": "shop"}) {
			t.Errorf("labels with %v came back as %v with %v", m, others, mark)
		}
	}

	damaged := gcp.MarkLabels(largest)
	delete(damaged, "trimtab-mark-1")
	if _, mark := gcp.SplitLabels(damaged, small); !mark.Equal(small) {
		t.Errorf("damaged labels gave %v, want the description's mark", mark)
	}
	if _, err := gcp.MarkDescription(new(strings.Repeat("x", 2048)), small); kind.ClassOf(err) != kind.Invalid {
		t.Errorf("a description with no room left gave %v", err)
	}
}

func TestNetworkSpellings(t *testing.T) {
	have := "https://www.googleapis.com/compute/v1/projects/shop/global/networks/main"
	for link, same := range map[string]bool{
		"main":                                true,
		"global/networks/main":                true,
		"projects/shop/global/networks/main":  true,
		"/projects/shop/global/networks/main": true,
		"https://compute.googleapis.com/compute/beta/projects/shop/global/networks/main": true,
		"//compute.googleapis.com/projects/shop/global/networks/main":                    true,
		"projects/other/global/networks/main":                                            false,
		"projects/shop/global/networks/main2":                                            false,
		"projects/shop/regions/r/subnetworks/main":                                       false,
	} {
		if got := *gcp.RespellNetwork(&link, &have) == link; got != same {
			t.Errorf("%s: same network = %t, want %t", link, got, same)
		}
	}
}
