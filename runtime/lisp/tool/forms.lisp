;;;; Cutting source text into its forms and the comments between them.

(defun %skip-comments (text start)
  "Return where the first form from START on begins. A comment that never ends counts as a form."
  (let ((in (%input-stream text (setq start (%skip-blanks text start (%size text))))))
    (if (cond ((%eat in ";") (%take-before %newline in))
              ((%eat in "#|") (not (%problem-with (%read-block-comment in nil nil)))))
        (%skip-comments text (%stream-position in))
        start)))

(defun %form-end (in start)
  "Return where the form at START of the stream IN ends. A broken one ends before the next line that
starts with a parenthesis."
  (setf (%stream-position in) start)
  (if (%problem-with (with-standard-io-syntax
                       (let ((*read-suppress* t))
                         (read-preserving-whitespace in))))
      (or (%search (%join %newline "(") (%stream-text in) start) (length (%stream-text in)))
      (%stream-position in)))

(defun %split-file (text)
  "Return the forms in TEXT, each consed onto the gap after it. The first is \"\" and the heading."
  (%reading text
            (lambda (in)
              (let ((start 0) (end 0))
                (%collecting
                  (%while start
                    (let ((next (%skip-comments text end)))
                      (%collect (cons (%slice text start end) (%slice text end next)))
                      (setq start (and (< next (%size text)) next)
                            end (and start (%form-end in start))))))))))
