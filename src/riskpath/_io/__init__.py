"""Opening files, writing them so that nothing is lost, and showing results in notebooks."""
