package provider

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
)

// The providers whose address depends on the account.
const (
	azureName   = "azure-openai-responses" // It is also the name of an api.
	bedrockName = "amazon-bedrock"
	mantleName  = "amazon-bedrock-mantle"
)

const (
	bedrockKey    = "AWS_BEARER_TOKEN_BEDROCK"
	defaultRegion = "us-east-1"
)

// AddressFromVariables returns the address that a cloud's usual variables give one of its providers, or "".
func AddressFromVariables(provider string, getenv func(string) string) string {
	switch b := builtinNamed(provider); b.name {
	case azureName:
		if resource := getenv("AZURE_OPENAI_RESOURCE_NAME"); resource != "" {
			return cmp.Or(getenv("AZURE_OPENAI_BASE_URL"), "https://"+resource+".openai.azure.com")
		}
		return cmp.Or(getenv("AZURE_OPENAI_BASE_URL"), getenv("AZURE_OPENAI_ENDPOINT"))
	case bedrockName, mantleName:
		return strings.Replace(b.baseURL, defaultRegion, cmp.Or(getenv("AWS_REGION"), getenv("AWS_DEFAULT_REGION"), defaultRegion), 1)
	}
	return ""
}

// Deployment returns the name under which Azure's usual variable says that a model is deployed, or "".
func Deployment(provider, id string, getenv func(string) string) string {
	if builtinNamed(provider).name != azureName {
		return ""
	}
	for pair := range strings.SplitSeq(getenv("AZURE_OPENAI_DEPLOYMENT_NAME_MAP"), ",") {
		model, deployment, _ := strings.Cut(pair, "=")
		if strings.TrimSpace(model) == id {
			return strings.TrimSpace(deployment)
		}
	}
	return ""
}

// cloudAt returns the name of the cloud provider that serves an address, or "".
func cloudAt(u *url.URL) string {
	host := strings.ToLower(u.Hostname())
	switch {
	case u.Scheme != "https":
	case strings.HasPrefix(host, "bedrock-runtime") && strings.HasSuffix(host, ".amazonaws.com"):
		return bedrockName
	case strings.HasPrefix(host, "bedrock-mantle.") && strings.HasSuffix(host, ".api.aws"):
		return mantleName
	case strings.HasSuffix(host, ".openai.azure.com"), strings.HasSuffix(host, ".cognitiveservices.azure.com"),
		strings.HasSuffix(host, ".services.ai.azure.com"):
		return azureName
	}
	return ""
}

func noAddressError(provider string) error {
	if builtinNamed(provider).name != azureName {
		return unsupportedError(provider)
	}
	return fmt.Errorf("%s needs the address of your resource; set AZURE_OPENAI_BASE_URL or models.providers.%[1]s.baseUrl "+
		"to one like https://NAME.openai.azure.com", provider)
}
