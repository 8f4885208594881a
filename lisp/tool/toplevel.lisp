;;;; The tool itself, in the model's image: source text in, printed result out.
;;;; Everything in this folder runs there. What is in agent/ runs in the agent's own image.

(defconstant %result-limit 16000 "The most characters of a result that the model is sent.")

(defvar %*last-output* "" "What the latest call printed, for when a limit stops it.")
(defvar %*failed* nil "Did the latest call end in an error?")

(defun %toplevel (source)
  "Run every form in SOURCE. Return what they printed, and then the last value or the error."
  (let* ((stream (%output-stream (%object t)))
         (*standard-output* stream) (*trace-output* stream) (*terminal-io* stream)
         (*query-io* stream) (*debug-io* stream)
         (text nil)
         (problem (%protect (%catch '%unhandled (progn (setq text (%text-of (%run-source source) t))
                                                       nil))
                            (setq %*last-output* (%stream-buffer stream)))))
    (setq %*failed* problem)
    (%tool-result (if problem (%join "ERROR: " problem) text))))

(defun %stopped (message)
  (setq %*failed* t)
  (%tool-result (%join "ERROR: " message)))

(defun %failure (text)
  (if %*failed* "failed" ""))

(defun %tool-result (text)
  (let ((out %*last-output*))
    (setq %*last-output* "")
    (cond ((eq (%size out) 0) (%clip text %result-limit))
          (t (%share-limit out text)))))

(defun %share-limit (out text)
  (let* ((text (%clip text (max (%floor %result-limit 2) (- %result-limit (%size out)))))
         (out (%from (%clip out (max 2000 (- %result-limit (%size text)))) 0)))
    (%fresh-line out)
    (%add out text)))

(defun %clip (text limit)
  (if (> (%size text) limit)
      (%join (%slice text 0 limit) "... [" (%digits (- (%size text) limit)) " more characters cut]")
      text))
