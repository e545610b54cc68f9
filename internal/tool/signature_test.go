package tool

import (
	"encoding/json"
	"testing"
)

func TestSignatureOfAnExternalTool(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type":"object"}`: "{}",
		`{"properties":{"b":{"type":"string"},"id":{"type":"integer"}},"required":["id"]}`:   "{id:integer, b?}",
		`{"properties":{"state":{"type":"string","enum":["open","closed"]}}}`:                "{state?:open|closed}",
		`{"properties":{"tags":{"type":"array","items":{"type":"string"}}}}`:                 "{tags?:[]}",
		`{"properties":{"rows":{"items":{"properties":{"a":{"properties":{"deep":{}}}}}}}}`:  "{rows?:[{a?}]}",
		`{"properties":{"a":{},"b":{},"c":{},"d":{},"e":{},"f":{},"g":{}},"required":["z"]}`: "{z, a?, b?, c?, d?, e?, f?, …}",
		`{"properties":{"due":{"type":["string","null"]}}}`:                                  "{due?}",
		`{"properties":7}`: "",
	} {
		if got := signatureOf(json.RawMessage(schema)); got != want {
			t.Errorf("%s gives %q, want %q", schema, got, want)
		}
	}
}
