;;;; What the files of this folder share. They run in the agent's own image, which the model's code
;;;; cannot reach or even see, and hold only what the original lacks. Start at request.lisp.
;;;; Rust calls those functions whose names start with AGENT-, and for the model's code those that
;;;; start with SERVE-. They call Rust through %SERVICE (kernel/extras/services.rs). Any other name
;;;; with a % is one of the library's own helpers.

(%defprimitive %service (name &rest arguments) (error "There is no service called ~s." name))

(defvar *settings* (%service :settings))

(defun setting (name)
  (loop for (key . value) in *settings* when (eq key name) return value))

(defun beside (memory ending)
  "Return the name of a file that goes with the file MEMORY, if that is not NIL."
  (and memory
       (%join (if (%ends-with-p ".json" memory) (subseq memory 0 (- (length memory) 5)) memory)
              ending)))

(defun side-file (ending)
  (beside (setting :memory) ending))

(defun file-text (file)
  "Return the text of one of our own files, or NIL if there is no such file."
  (let ((bytes (%service :read file)))
    (and bytes (values (%decode bytes)))))

(defmacro with-lock (&body body)
  `(%service :locked (lambda () ,@body)))

(defun random-id (&optional number)
  "Return nine letters or digits, as Mistral's templates demand of a call's id."
  (format nil "~36,9,'0r" (random (expt 36 9) (make-random-state t))))

;;; Failing, and telling the user

(defun fail (kind control &rest arguments)
  "End the turn. KIND is one of those in kernel/os/failure.rs."
  (%throw '%unhandled (list kind (format nil "~?" control arguments))))

(defmacro failure-of (&body body)
  "Run BODY, and return NIL, or (kind words) if it fails."
  `(let ((failure (%catch '%unhandled (progn ,@body nil))))
     (if (stringp failure) (list :fatal failure) failure)))

(defun tell-user (control &rest arguments)
  (%service :tell (format nil "~?~%" control arguments))
  t)

(defun notice (control &rest arguments)
  (tell-user "lisp-agent: ~?" control arguments))

(defvar *warned* nil "The warnings that have been given.")

(defun warn-once (control &rest arguments)
  (let ((warning (list control (and (stringp (first arguments)) (first arguments)))))
    (unless (member warning *warned* :test #'equal)
      (push warning *warned*)
      (apply #'notice control arguments))))
