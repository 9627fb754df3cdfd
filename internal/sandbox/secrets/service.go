// Package secrets simulates AWS Secrets Manager.
package secrets

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/trimtab-cloud/trimtab/internal/sandbox/sim"
)

// Service is the simulated Secrets Manager.
type Service struct {
	world   *sim.World
	secrets *sim.Table[secret]
}

// New adds Secrets Manager to a world.
func New(w *sim.World) *Service {
	return &Service{world: w, secrets: sim.NewTable[secret](w, "secretsmanager/secrets").Lagging()}
}

// input has the fields of every operation; they share their names.
type input struct {
	value
	SecretID, Name, ClientRequestToken string
	VersionID, VersionStage            string
	Description, KmsKeyID              *string
	Tags                               []tag
	TagKeys                            []string
	RecoveryWindowInDays               *int
	ForceDeleteWithoutRecovery         bool
	IncludePlannedDeletion             bool
	IncludeDeprecated                  bool
	Filters                            []listFilter
	MaxResults                         int
	NextToken                          string
}

// output has the fields of every answer.
type output struct {
	value
	ARN                string              `json:",omitempty"`
	Name               string              `json:",omitempty"`
	Description        *string             `json:",omitempty"`
	KmsKeyID           *string             `json:"KmsKeyId,omitempty"`
	OwningService      string              `json:",omitempty"`
	Tags               []tag               `json:",omitempty"`
	VersionID          string              `json:"VersionId,omitempty"`
	VersionStages      []string            `json:",omitempty"`
	VersionIDsToStages map[string][]string `json:"VersionIdsToStages,omitempty"`
	// ListedVersions is VersionIDsToStages, as a list names it.
	ListedVersions map[string][]string `json:"SecretVersionsToStages,omitempty"`
	CreatedDate    float64             `json:",omitempty"`
	DeletedDate    float64             `json:",omitempty"`
	DeletionDate   float64             `json:",omitempty"`
	Versions       []output            `json:",omitzero"`
	SecretList     []output            `json:",omitzero"`
	NextToken      string              `json:",omitempty"`
}

func epoch(t time.Time) float64 {
	if t.IsZero() {
		return 0
	}
	return float64(t.UnixMilli()) / 1000
}

// Parse implements sim.Service.
func (s *Service) Parse(r *http.Request, body []byte) sim.Exchange {
	operation := strings.TrimPrefix(r.Header.Get("X-Amz-Target"), "secretsmanager.")
	reads := strings.HasPrefix(operation, "Get") || strings.HasPrefix(operation, "Describe") || strings.HasPrefix(operation, "List")
	return sim.Exchange{
		Call: sim.Call{Service: "secretsmanager", Operation: operation, Write: !reads, List: operation == "ListSecrets", Body: string(body)},
		Run: func(req *sim.Request) sim.Response {
			var in input
			if err := json.Unmarshal(body, &in); err != nil {
				return sim.AWSJSONError(sim.AsError(err, "SerializationException"))
			}
			out, err := s.run(req, &in)
			if err != nil {
				return sim.AWSJSONError(sim.AsError(err, "InvalidNextTokenException"))
			}
			return sim.AWSJSON(http.StatusOK, out)
		},
		Refuse: refuse,
	}
}

func (s *Service) run(r *sim.Request, in *input) (output, error) {
	switch r.Operation {
	case "CreateSecret":
		return s.create(r, in)
	case "ListSecrets":
		return s.list(r, in)
	case "DeleteSecret":
		return s.delete(r, in)
	}
	operation, ok := map[string]func(*secret, *input, time.Time) (output, error){
		"DescribeSecret":       func(sec *secret, _ *input, _ time.Time) (output, error) { return sec.describe(), nil }, //nolint:unparam // The table sets the signature.
		"GetResourcePolicy":    (*secret).resourcePolicy,
		"GetSecretValue":       (*secret).get,
		"ListSecretVersionIds": (*secret).listVersions,
		"PutSecretValue":       (*secret).put,
		"UpdateSecret":         (*secret).update,
		"RestoreSecret":        (*secret).restore,
		"TagResource":          (*secret).tag,
		"UntagResource":        (*secret).untag,
	}[r.Operation]
	if !ok {
		return output{}, refused("UnknownOperationException", "The sandbox does not simulate secretsmanager:%s.", r.Operation)
	}
	stored, err := s.open(r, in.SecretID)
	if err != nil {
		return output{}, err
	}
	sec := *stored
	out, err := operation(&sec, in, s.world.Now())
	if err == nil && r.Write {
		s.secrets.Put(r.Scope(), sec.Name, &sec)
	}
	out.ARN, out.Name = sec.ARN, sec.Name
	return out, err
}

func refused(code, format string, args ...any) error {
	return sim.Errorf(http.StatusBadRequest, code, format, args...)
}

func refuse(r sim.Refusal) sim.Response {
	return sim.AWSJSONError(r.InJSONProtocol("InternalServiceError"))
}
