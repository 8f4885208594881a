;;;; Cutting source text into its forms and the comments between them.

(defun %skip-comments (text i)
  (setq i (%skip-blanks text i (%size text)))
  (let ((end (cond ((eq i (%size text)) nil)
                   ((eq (%ref text i) #\;) (or (%search %newline text i) (%size text)))
                   ((and (eq (%ref text i) #\#) (eq (%search "#|" text i) i))
                    (%comment-end text i)))))
    (if end (%skip-comments text end) i)))

(defun %comment-end (text start)
  (let ((close (%search "|#" text (+ start 2))) (open (%search "#|" text (+ start 2))))
    (cond ((not (and close open (< open close))) (and close (+ close 2)))
          ((setq open (%comment-end text open)) (%comment-end text (- open 2))))))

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
