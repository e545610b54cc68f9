package provider

import "testing"

func TestEmbeddings(t *testing.T) {
	for _, c := range []struct{ provider, api, baseURL, want string }{
		{"openai", "", "", "https://api.openai.com/v1/embeddings"},
		{"openai", "openai-responses", "", "https://api.openai.com/v1/embeddings"},
		{"google", "", "", "https://generativelanguage.googleapis.com/v1beta/openai/embeddings"},
		{"ollama", "ollama", "http://127.0.0.1:11434", "http://127.0.0.1:11434/v1/embeddings"},
		{"", "", "http://127.0.0.1:8080/v1/", "http://127.0.0.1:8080/v1/embeddings"},
		{"", "", "http://127.0.0.1:8080/v1/embeddings", "http://127.0.0.1:8080/v1/embeddings"},
	} {
		client, err := OpenEmbeddings(c.provider, Endpoint{API: c.api, BaseURL: c.baseURL, Auth: StaticKey{Token: "key"}})
		if err != nil {
			t.Fatalf("%+v: %v", c, err)
		}
		at, header := client.target.URL, authorizedHeader(t, client.target)
		if at.String() != c.want || header.Get("Authorization") != "Bearer key" {
			t.Errorf("%+v: got %v, %v", c, at, header)
		}
	}
}
