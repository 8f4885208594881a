;;;; HTTP, with Dexador's everyday interface. It needs --allow net.

;;; The request. A body is bytes, and headers are a list of (name . value).

(defun %header (name headers)
  (cdr (assoc name headers :test #'string-equal)))

(defun %header-line (header)
  (let ((line (format nil "~a: ~a"
                      (if (symbolp (car header)) (string-capitalize (car header)) (car header))
                      (cdr header))))
    (when (find-if (lambda (char) (< (char-code char) 32)) line)
      (error "The header ~s holds a line break or another control character." (car header)))
    line))

(defun %header-lines (headers type)
  "Of two HEADERS with one name the first counts, and it is left out if its value is NIL."
  (loop for header in (remove-duplicates
                       `(("Content-Length") ,@headers ("User-Agent" . "lisp-agent")
                         ("Accept" . "*/*") ("Content-Type" . ,type))
                       :key #'car :test #'string-equal :from-end t)
        when (cdr header) collect (%header-line header)))

(defun %credentials (basic bearer)
  (cond (bearer `(("Authorization" . ,(%join "Bearer " bearer))))
        (basic (let ((pair (%encode (%join (car basic) ":" (cdr basic)))))
                 `(("Authorization" . ,(%join "Basic " (base64:string-to-base64-string pair))))))))

(defun %media-type (pathname)
  (or (%header (string (or (pathname-type pathname) ""))
               '(("txt" . "text/plain") ("md" . "text/markdown") ("csv" . "text/csv")
                 ("html" . "text/html") ("json" . "application/json") ("xml" . "application/xml")
                 ("pdf" . "application/pdf") ("zip" . "application/zip") ("png" . "image/png")
                 ("jpg" . "image/jpeg") ("jpeg" . "image/jpeg") ("gif" . "image/gif")))
      "application/octet-stream"))

(defun %content-bytes (content &optional multipart-p)
  "Return the bytes of CONTENT, and their media type."
  (cond ((not content) "")
        ((stringp content) (values (%encode (%simple content)) "text/plain"))
        ((pathnamep content) (values (%file "read" (%path content)) (%media-type content)))
        ((vectorp content) (values (%bytes content) "application/octet-stream"))
        ((hash-table-p content) (%content-bytes (alexandria:hash-table-alist content) multipart-p))
        ((atom content) (%unsupported (format nil "Sending ~s as :CONTENT" content)))
        ((or multipart-p (some #'%upload-p (mapcar #'cdr content))) (%multipart-body content))
        (t (values (quri:url-encode-params content) "application/x-www-form-urlencoded"))))

(defun %upload-p (value)
  (typep value '(or pathname (and vector (not string)))))

(defun %multipart-body (fields)
  (let ((boundary (format nil "----~36r" (random (expt 36 12) (make-random-state t))))
        (crlf (%make t #\Return #\Newline)))
    (flet ((part (name value)
             (multiple-value-bind (bytes type)
                 (%content-bytes (if (%upload-p value) value (princ-to-string value)))
               (%join "--" boundary crlf
                      "Content-Disposition: form-data; "
                      (%encode (format nil "name=~s~@[; filename=~s~]" (princ-to-string name)
                                       (and (pathnamep value) (file-namestring value))))
                      (if (%upload-p value) (%join crlf "Content-Type: " type) "")
                      crlf crlf bytes crlf))))
      (values (format nil "~{~a~}--~a--~a"
                      (loop for (name . value) in fields collect (part name value)) boundary crlf)
              (%join "multipart/form-data; boundary=" boundary)))))

;;; The response

(defun %exchange (method uri lines body seconds)
  "Return the status, the body and a table of the headers."
  (let* ((url (%percent-encode (quri:render-uri (quri:make-uri :defaults uri :fragment nil))
                               (lambda (char) (< 32 (%id char) 127))))
         (reply (%door "net" method url lines body (max 1 (min (ceiling seconds) 86400)))))
    (flet ((fail (reason) (error "The HTTP request to ~s failed: ~a." url reason)))
      (when (%failure-p reply)
        (fail (string-right-trim "." (second reply))))
      (destructuring-bind (status body &rest fields) reply
        (let* ((headers (%header-table fields))
               (promised (parse-integer (gethash "content-length" headers "0") :junk-allowed t)))
          (cond ((< status 200) (fail (format nil "an interim ~d is not supported" status)))
                ;; This is what the HTTP library makes of silence.
                ((and (eq status 503) (not fields)) (fail "it was closed with no response"))
                ((or (equal method "HEAD") (%memq status '(204 304))))
                ((< (%size body) (or promised 0)) (fail "the response was cut short")))
          (values status body headers))))))

(defun %header-table (fields)
  (loop with table = (make-hash-table :test 'equal)
        for (name bytes) on fields by #'cddr
        for value = (string-trim " " (%decode bytes))
        for old = (gethash name table)
        do (setf (gethash name table)
                 (cond ((equal name "set-cookie") (append old (list value)))
                       (old (%join old ", " value))
                       (t value)))
        finally (return table)))

(defun %declared-charset (type bytes)
  "Return the charset that the media TYPE names, or else the start of a page does."
  (flet ((found (pattern text) (ppcre:register-groups-bind (name) (pattern text) name)))
    (or (found "(?i)charset *= *[\"']?([\\w:.-]+)" type)
        (and (ppcre:scan "(?i)html|xml" type)
             (found "(?i)<(?:meta[^>]*charset|\\?xml[^>]*encoding) *= *[\"']?([\\w:.-]+)"
                    (subseq bytes 0 (min 2048 (%size bytes))))))))

(defun %response-text (bytes headers form)
  "Return the text of BYTES, or NIL if they are binary. FORM may insist on :TEXT or on :OCTETS."
  (let* ((type (gethash "content-type" headers ""))
         (packing (or (gethash "content-encoding" headers) "identity"))
         (charset (or (%declared-charset type bytes) (if (search "json" type) "utf-8" "default"))))
    (cond ((and (string-not-equal packing "identity") (plusp (%size bytes)))
           (error "The response is compressed with ~a, which is not supported. Leave out the ~
                   header Accept-Encoding, or set it to identity." packing))
          ((not (if form (eq form :text) (%textual-p type bytes))) nil)
          ((or (eq (%known-encoding charset) :utf-8) (equal bytes "")) (%decode-lossily bytes))
          ((%known-encoding charset) (%decoded bytes charset))
          (t (error "The response is in the charset ~a, which is not supported. ~
                     :FORCE-BINARY T gives its octets." charset)))))

(defun %textual-p (type bytes)
  (or (ppcre:scan "(?i)^text/|[/+-](json|ndjson|xml|javascript|yaml|urlencoded)\\b" type)
      (and (or (equal type "") (search "charset" type :test #'char-equal))
           (not (nth-value 1 (%decode bytes)))
           (<= (* 10 (count (code-char 0) bytes)) (%size bytes))))) ; a stray NUL is still text

(defun %origin (uri)
  (list (quri:uri-scheme uri) (string-downcase (quri:uri-host uri)) (quri:uri-port uri)))

(defun dex:request (url &key (method :get) headers content basic-auth bearer-auth force-string
                          force-binary want-stream (read-timeout 10) (connect-timeout 10)
                          (max-redirects 5) keep-alive use-connection-pool verbose)
  "Make an HTTP request. Return the body, the status, a table of the headers and the final URI."
  (let ((uri (quri:uri url))
        (method (string-upcase method))
        (multipart-p (equalp (%header "content-type" headers) "multipart/form-data"))
        (headers (append headers (%credentials basic-auth bearer-auth)))
        (seconds (+ (or read-timeout 1000) (or connect-timeout 1000))))
    (multiple-value-bind (payload type) (%content-bytes content multipart-p)
      (when multipart-p
        (push (cons "Content-Type" type) headers))
      (loop
        (multiple-value-bind (status bytes received)
            (%exchange method uri (%header-lines headers type) payload seconds)
          (unless (and (%memq status '(301 302 303 307 308)) (gethash "location" received)
                       (>= (decf max-redirects) 0))
            (return (%response status bytes received uri
                               (cond (force-binary :octets) (force-string :text)) want-stream)))
          (let ((next (quri:merge-uris (gethash "location" received) uri)))
            (unless (equal (%origin next) (%origin uri)) ; the headers may hold secrets
              (setq type (or (%header "content-type" headers) type) headers nil))
            (unless (or (%memq status '(307 308)) (equal method "HEAD"))
              (setq method "GET" payload "" headers (acons "Content-Type" nil headers)))
            (setq uri next)))))))

(defun %response (status bytes headers uri form stream-p)
  (when (>= status 400)
    (error (%failure-type status)
           :status status :headers headers :uri uri
           :body (or (ignore-errors (%response-text bytes headers form)) (%octets bytes))))
  (let ((text (%response-text bytes headers form)))
    (values (cond ((not stream-p) (or text (%octets bytes)))
                  (text (%input-stream text 0))
                  (t (%with-encoding (%input-stream bytes 0) :octets)))
            status headers uri)))

(defun dex:fetch (url destination &rest options &key (if-exists :error) &allow-other-keys)
  "Save what is at URL in the file DESTINATION."
  (with-open-stream (out (%open-for-bytes destination :if-exists if-exists
                                                      :if-does-not-exist :create))
    (and out (alexandria:copy-stream (apply #'dex:get url :want-stream t :force-binary t
                                            (alexandria:remove-from-plist options :if-exists))
                                     out))))

(defun dex:get (url &rest options) "Make a GET request." (apply #'dex:request url options))

(%deffamily ({method}) (head post put patch delete)
  (defun dex:{method} (url &rest options)
    "Make a {METHOD} request."
    (apply #'dex:request url :method :{method} options)))

;;; Failures

(define-condition dex:http-request-failed (error)
  ((%status :initarg :status) (%body :initarg :body) (%headers :initarg :headers)
   (%uri :initarg :uri))
  (:report (lambda (condition stream)
             (format stream "An HTTP request to ~s returned ~d ~(~a~).~%~%~a"
                     (quri:render-uri (dex:request-uri condition)) (dex:response-status condition)
                     (substitute #\Space #\- (subseq (string (type-of condition)) 13))
                     (dex:response-body condition)))))

(defun dex:response-status (condition) "Return the status code." (slot-value condition '%status))
(defun dex:response-body (condition) "Return the body." (slot-value condition '%body))
(defun dex:response-headers (condition) "Return the headers." (slot-value condition '%headers))
(defun dex:request-uri (condition) "Return the URI that failed." (slot-value condition '%uri))

(%deffamily ({status} {reason})
    ((400 bad-request) (401 unauthorized) (402 payment-required) (403 forbidden) (404 not-found)
     (405 method-not-allowed) (408 request-timeout) (409 conflict) (410 gone)
     (429 too-many-requests) (500 internal-server-error) (501 not-implemented) (502 bad-gateway)
     (503 service-unavailable) (504 gateway-timeout))
  (define-condition dex:http-request-{reason} (dex:http-request-failed) ())
  (defconstant %failure-{status} 'dex:http-request-{reason}))

(defun %failure-type (status)
  (let ((name (%interned (%join "%FAILURE-" (%digits status)))))
    (if name (symbol-value name) 'dex:http-request-failed)))
