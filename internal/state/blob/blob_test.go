package blob

import "testing"

func TestAddresses(t *testing.T) {
	const directory, refused = "a directory", "refused"
	for text, want := range map[string]string{
		"s3://acme/prod": "s3://acme/prod", "S3://acme/team/Prod//": "s3://acme/team/Prod", "gs://acme.example": "gs://acme.example", "gs://acme/a\r": "gs://acme/a",
		".trimtab": directory, "/var/lib/s3": directory, `C:/state`: directory, "s3-state": directory,
		"s3:/acme/prod": refused, "s3//acme": refused, "s3:acme": refused, "gcs://acme": refused, "https://acme.example/prod": refused,
		"s3://": refused, "s3:///prod": refused, "s3://Acme/prod": refused, "s3://acme//prod": refused, "s3://acme/../prod": refused, "s3://acme/prod?region=x": refused,
	} {
		got := refused
		if a, err := ParseAddress(text); !IsAddress(text) {
			got = directory
		} else if err == nil {
			got = a.String()
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
