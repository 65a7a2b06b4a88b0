import pytest

from envbuild.capture.secrets import is_credential_name

CREDENTIALS = """
token accessToken apikey csrftoken xsrf sessionid password2 clientSecret jwt otp private_key
APIKey API_KEY x-api-key X-CSRFToken refreshtoken REFRESH_TOKEN idToken authtoken bearer Authorization passwd pwd
newPassword password_confirmation passwordhash passphrase user_pass pass secret secretKey secretaccesskey
aws_secret_access_key privatekey session session_id sessionKey JSESSIONID PHPSESSID sid cookie credentials totp
mfa_code recovery_codes code_verifier _wpnonce _ajax_nonce-reply csrfmiddlewaretoken __RequestVerificationToken
authenticity_token user[password] token_value tokenA admin_token api_key_prod remember_token signingKey auth
oauth2Token apiKey2 basicAuth otpCode pinCode myapikey jwtToken webhook_secret accessKey sessionCookie
"""
HARMLESS = """
author_id keyword project_key token_count next_page_token passenger secretary
id key keys name author authority authorName passport bypass compass passed boarding_pass monkey hotkey keyboard
tokenizer tokenized token_type token_id tokenName max_tokens total_tokens tokens_used nextpagetoken pageToken
continuationToken nextToken sync_token public_key sort_key cacheKey idempotency_key primaryKey foreign_key api_key_id
has_password password_policy password_length passwordChangedAt passwordless secret_name secret_id csrf_enabled
session_count session_title sessions annonce announce footprint hotpot spin pin pinned status_code zip_code code
side inside considered path patch auth_type auth_url isAuthenticated credential_type cookie_consent signature
secret_santa token_expiry jwt_issuer otp_enabled session_user
"""


@pytest.mark.parametrize("name", CREDENTIALS.split())
def test_names_a_credential(name):
    assert is_credential_name(name)


@pytest.mark.parametrize("name", [*HARMLESS.split(), "", "42"])
def test_names_something_else(name):
    assert not is_credential_name(name)
