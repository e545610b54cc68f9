package wire

import (
	"bytes"
	"encoding/json"
)

// encode returns a request's JSON, with the target's extra fields merged into it.
func (t Target) encode(body any) ([]byte, error) {
	data, err := marshal(body)
	for _, extra := range t.Extra {
		if err != nil {
			break
		}
		data, err = merge(data, extra)
	}
	return data, err
}

// marshal leaves the angle brackets of a prompt as they are.
func marshal(v any) ([]byte, error) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return encoded.Bytes(), err
}

// merge lays patch over base. Two objects are merged member by member, and any other value is replaced.
func merge(base, patch json.RawMessage) (json.RawMessage, error) {
	var merged, members map[string]json.RawMessage
	bothObjects := json.Unmarshal(base, &merged) == nil && json.Unmarshal(patch, &members) == nil && merged != nil && members != nil
	if !bothObjects {
		return patch, nil
	}
	for name, value := range members {
		var err error
		merged[name], err = merge(merged[name], value)
		if err != nil {
			return nil, err
		}
	}
	return marshal(merged)
}
