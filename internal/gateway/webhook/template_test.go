package webhook

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"
)

func sample(t testing.TB) scope {
	s := scope{
		path: "mail", query: url.Values{"kind": {"new"}}, now: time.Date(2027, time.January, 11, 7, 0, 0, 0, time.UTC),
		header: http.Header{"X-Event": {"push"}, "Authorization": {"Bearer s3cret"}, TokenHeader: {"s3cret"}},
	}
	if err := decode([]byte(`{"id": 12345678901234567890, "path": "own", "list": [{"a": "<{{id}}>"}], "none": null}`), &s.payload); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestRender(t *testing.T) {
	for template, want := range map[string]string{
		"{{id}} {{ payload.id }}":                               "12345678901234567890 12345678901234567890",
		"{{list[0].a}} {{list}}":                                `<{{id}}> [{"a":"<{{id}}>"}]`,
		"{{path}} {{payload.path}} {{now}}":                     "mail own 2027-01-11T07:00:00Z",
		"{{headers.x-event}} {{query.kind}}":                    "push new",
		"{{headers.authorization}}{{headers.x-openclaw-token}}": "",
		"{{none}}{{gone.x}}{{list[1]}}{{list[-1]}}{{id.x}}{{}}": "",
		"a {{path}} {{open":                                     "a mail {{open",
	} {
		if got := sample(t).render(template); got != want {
			t.Errorf("%s gives %q, want %q", template, got, want)
		}
	}
}

func FuzzRender(f *testing.F) {
	f.Add("{{headers.Authorization}} {{list[0]}} {{")
	s := sample(f)
	f.Fuzz(func(t *testing.T, template string) {
		if got := s.render(template); strings.Contains(got, "Bearer s3cret") && !strings.Contains(template, "3") {
			t.Errorf("%q gives the token", template)
		}
	})
}
