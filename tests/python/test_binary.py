import subprocess


def test_an_unknown_flag_is_named(binary):
    result = subprocess.run([binary, "--no-such-flag"], capture_output=True, text=True, check=False)
    assert result.returncode != 0
    assert "--no-such-flag" in result.stderr
